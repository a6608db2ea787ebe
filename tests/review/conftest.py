"""One workspace and one browser for all the page's tests. Each test gets a copy and a server."""

import shutil
from functools import partial

import httpx
import pytest

from factmill import Workspace
from factmill.layout import Layout
from factmill.review.server import ReviewServer
from tests.helpers import append_text, build_once, format_json_lines, write_file
from tests.review.driving import TIMEOUT_SECONDS

MARKUP = "😀 <img src=x onerror=alert(1)> <b>Bold</b> founded Intel."
LONG = "It rained all day.\n" * 2000 + "😀 Bjørn Ås was born in Chicago.\n" + "It stopped.\n" * 50
WEB_ADDRESS = "https://news.example/1"
N_POEMS = 120


@pytest.fixture(scope="session")
def curated_directory(tmp_path_factory, trained_directory):
    return build_once(tmp_path_factory, "curated", partial(build_curated, trained_directory))


def build_curated(trained_directory, root):
    """The example with namesakes, a long document, new entities, markup and a pronoun."""
    import spacy

    shutil.copytree(trained_directory, root)
    nlp = spacy.blank("en")
    names = ["Zoe Quill", "Zed Pike", "Moorsy"]
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "PERSON", "pattern": n} for n in names])
    nlp.to_disk(root / "names")
    append_text(root / "factmill.toml", "[linking]\nner = 'names'\n[facts]\nmin_score = 0\n")
    entities = ["bold,<b>Bold</b>,person", "paris-texas,Paris,city", "as,Bjørn Ås,person"]
    entities += ["poet,A Prolific Poet,person", *(f"poem{n},Poem {n},work" for n in range(N_POEMS))]
    append_text(root / "kb/entities.csv", "".join(f"{line}\n" for line in entities))
    append_text(root / "kb/triples.csv", "".join(f"poet,wrote,poem{n}\n" for n in range(N_POEMS)))
    append_text(root / "kb/triples.csv", "as,born_on,1867-11-07\nbold,born_on,1901-02-03\n")
    write_file(root / "corpus/markup.txt", MARKUP)
    write_file(root / "corpus/long.txt", LONG)
    pronoun = [{"start": 0, "end": 3, "id": "marie-curie"}, {"start": 12, "end": 17, "id": "intel"}]
    documents = format_json_lines(
        {"id": "zoe-1", "text": "Zoe Quill founded Intel."},
        {"id": "zoe-2", "text": "Zoe Quill was born in Chicago."},
        {"id": "zed", "text": "Zed Pike founded Intel. Moorsy was born in Chicago."},
        {"id": WEB_ADDRESS, "title": "News", "date": "2024-05-06", "text": "She founded Intel."}
        | {"mentions": pronoun},
    )
    write_file(root / "corpus/more.jsonl", documents)
    Workspace(root).run()


@pytest.fixture
def curated(curated_directory, tmp_path):
    return Workspace(shutil.copytree(curated_directory, tmp_path / "curated"))


def serve_workspace(workspace):
    return ReviewServer.serve_in_background(Layout(workspace.path))


@pytest.fixture
def url(curated):
    with serve_workspace(curated) as server:
        yield server.url


@pytest.fixture
def api(url):
    with httpx.Client(base_url=f"{url}api/", timeout=60, trust_env=False) as client:
        yield client


@pytest.fixture(scope="package")
def browser():
    """The headless shell is preferred: it has no browser UI, which costs more than the page."""
    if not (chromium := shutil.which("chromium-headless-shell") or shutil.which("chromium")):
        pytest.skip("neither chromium-headless-shell nor chromium is on the PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=1000 * TIMEOUT_SECONDS)
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def tabs(browser):
    """Its pages may raise no error, and request nothing that is not on this machine."""
    errors, requested_urls = [], []
    with browser.new_context() as context:
        context.set_default_timeout(1000 * TIMEOUT_SECONDS)
        context.on("weberror", lambda event: errors.append(event.error))
        context.on("request", lambda request: requested_urls.append(request.url))
        yield context
    assert not errors
    assert all(
        address.startswith(("http://127.0.0.1:", "file:", "blob:")) for address in requested_urls
    )


@pytest.fixture
def page(url, tabs):
    return tabs.new_page()
