"""What a curator sees and finds, in a real browser."""

import re
import shutil
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from factmill import InputError
from factmill.formats.exports import neo4j
from factmill.operations.export import FORMATS
from tests.helpers import write_file
from tests.review.conftest import LONG, MARKUP, N_POEMS, WEB_ADDRESS, serve_workspace
from tests.review.driving import (
    click_button,
    expect_message,
    open_fact,
    pick_entity,
    press_key,
    query_queue,
    read_review_log,
    wait_until_ready,
)


def test_a_fact_comes_with_its_context(url, page):
    open_fact(page, url, "bold founded intel")
    expect(page.locator("blockquote p")).to_have_text(MARKUP)
    expect(page.locator("mark.head")).to_have_text("<b>Bold</b>")
    expect(page.locator("h1")).to_contain_text("company · intel")
    expect(page.locator(".profile").last).to_contain_text("Robert Noyce · founded · Intel")
    expect(page).to_have_title("<b>Bold</b> · founded · Intel · curated · factmill")

    open_fact(page, url, "marie-curie founded intel")
    expect(page.locator("mark.head")).to_have_text("She")
    expect(page.locator(".stands-for")).to_have_text("Marie Curie")
    expect(page.locator("blockquote footer")).to_contain_text("News2024-05-06")
    expect(page.get_by_role("link", name="Original")).to_have_attribute("href", WEB_ADDRESS)

    open_fact(page, url, "as born_in chicago")
    page.keyboard.press("d")
    expect(page.locator(".current")).to_be_in_viewport()
    expect(page.locator(".text mark")).to_have_text(["Bjørn Ås", "Chicago"])
    assert page.locator(".text").text_content() == LONG


def test_any_entity_is_found_with_all_that_is_known_of_it(curated, url, page):
    page.goto(f"{url}#queue?relation=wrote&min_score=1")
    expect(page.locator(".end")).to_contain_text("No fact matches")
    page.keyboard.type("/SO NY")
    expect(page).to_have_title("Search: SO NY · curated · factmill")
    page.get_by_role("link", name="Sony", exact=True).click()
    expect(page.locator("svg .edge.kb")).to_have_count(2)
    page.get_by_role("link", name="Evidence").first.click()
    expect(page.locator(".scoreline")).to_contain_text("in the KB")
    expect(page.locator("mark.tail").first).to_have_text("Sony")

    page.goto(f"{url}#entity?id=poet")
    for shown in (50, 100):
        expect(page.locator(".more")).to_contain_text(f"{shown} of {N_POEMS}")
        click_button(page, "Show more")
    expect(page.locator("tbody tr")).to_have_count(N_POEMS)
    page.goto(f"{url}#entity?id=paris")
    expect(page.locator(".card", has_text="Others with this name")).to_contain_text("paris-texas")
    page.goto(f"{url}#entity?id=nobody")
    expect(page.locator("main")).to_contain_text("No entity has the id 'nobody'")

    # The id `as` is a part of many names, and the queue's last filters would hide its facts.
    page.goto(f"{url}#entity?id=as")
    page.get_by_role("link", name="Review these").click()
    fact_ids = query_queue(curated, "'as' IN (head_id, tail_id)")
    wait_until_ready(page, fact_ids[0])
    expect(page.locator(".list li")).to_have_count(len(fact_ids))


def test_queue_position_persists_across_back_reload_and_restart(curated, tabs):
    page, later_ids = tabs.new_page(), query_queue(curated)[60:62]
    with serve_workspace(curated) as server:
        page.goto(server.launcher.as_uri())
        wait_until_ready(page)
        click_button(page, "Show more")
        page.locator(f"li[data-fact={later_ids[0]}]").click()
        press_key(page, "j", later_ids[0])
        wait_until_ready(page, later_ids[1])
        page.get_by_label("Relation").select_option("wrote")
        wait_until_ready(page, query_queue(curated, "relation = 'wrote'")[0])
        page.reload()
        expect(page.get_by_label("Relation")).to_have_value("wrote")
        page.go_back()
        wait_until_ready(page, later_ids[1])
        page.keyboard.press("?")
        expect(page.get_by_role("dialog")).to_contain_text("Undo your last verdict")
        bookmark = page.url
        page.goto("about:blank")
    with serve_workspace(curated):
        page.goto(bookmark)
        wait_until_ready(page, later_ids[1])
        expect(page).to_have_title("Queue · curated · factmill")
        page.close()


def test_runs_that_fail_and_publish_during_a_review(curated, url, page, tabs):
    before, overview = query_queue(curated), tabs.new_page()
    overview.goto(f"{url}#overview")
    page.goto(url)
    wait_until_ready(page, before[0])
    corpus = curated.path / "corpus"
    away = shutil.move(corpus, curated.path / "away")
    with pytest.raises(InputError):
        curated.run()
    expect(page.locator("#notice")).to_contain_text("The last run failed")
    last_run = overview.locator(".runs tbody tr").first
    expect(last_run).to_contain_text(re.compile("failed.*does not exist"))

    shutil.move(away, corpus)
    write_file(corpus / "new.txt", "Bjørn Ås founded Sony.")
    curated.run()
    added = [fact for fact in query_queue(curated) if fact not in before]
    expect(last_run.get_by_role("link")).to_have_text(str(len(added)))
    expect(page.locator("#notice")).to_contain_text("has published")
    press_key(page, "a", before[0])
    expect_message(page, "Accepted")
    page.get_by_role("link", name="Review what it added").click()
    wait_until_ready(page, added[0])
    expect(page.locator(".list li")).to_have_count(len(added))
    expect(page.locator("#notice")).to_be_hidden()
    assert read_review_log(curated) == [(before[0], "accepted", "")]
    overview.goto(f"{url}#withdrawn?run={curated.status().last_run.run_id}")
    expect(overview.locator("h1")).to_contain_text("Withdrawn by run")


def test_the_overview_says_what_can_be_trusted(curated, url, page, api):
    facts = api.get("queue", params={"relation": "founded"}).json()["facts"]
    n_open = len(query_queue(curated, "relation = 'founded'"))
    founded = page.locator("tr", has_text="founded")

    def accept(chosen):
        changes = [fact | {"verdict": "accepted", "revision": 0} for fact in chosen]
        assert api.post("save", json={"changes": changes}).json()["outcome"] == "saved"
        page.goto("about:blank")
        page.goto(f"{url}#overview")

    accept(facts[:34])
    expect(page.locator(".lead")).to_contain_text("No score can be trusted without review yet")
    expect(founded).to_contain_text("Needs at least 1 more verdict")
    expect(founded.locator("td").nth(1)).to_have_text(f"{n_open - 34:,}")
    expect(page.locator("figure figcaption")).to_have_count(2)
    accept(facts[34:35])
    expect(page.locator(".lead")).to_contain_text(
        "at least 90% right for “founded” from a score of"
    )
    shown = float(founded.locator("b").inner_text().removeprefix("From "))
    assert facts[34]["score"] <= shown <= facts[34]["score"] * 1.001
    expression = (
        "import('./formatting.js').then((w) => [0.01445, 0.014451, 0.5, 0].map(w.formatThreshold))"
    )
    assert page.evaluate(expression) == ["0.01445", "0.01446", "0.5", "0"]


def test_new_entity_decisions_are_recorded(curated, url, page):
    def read_decisions():
        actual = curated.sql("SELECT name, decision, new_name FROM decisions ORDER BY decided_at")
        return [tuple(row) for row in actual.fillna("").to_numpy()]

    page.goto(f"{url}#new-entities")
    waiting, decided = page.locator(".card").first, page.locator(".card").last
    click_button(waiting.locator("tr", has_text="Moorsy"), "Link or merge")
    pick_entity(page, "Is the same as", "moore", "gordon-moore")
    click_button(page, "Merge")
    expect(decided).to_contain_text("Linked to Gordon Moore")
    click_button(waiting.locator("tr", has_text="Zed Pike"), "Reject")
    click_button(page, "Reject it")
    expect(decided).to_contain_text("Zed Pike")
    assert not query_queue(curated, "head = 'Zed Pike'")
    click_button(decided.locator("tr", has_text="Zed Pike"), "Undo")
    click_button(waiting.locator("tr", has_text="Zed Pike"), "Link or merge")
    pick_entity(page, "Is the same as", "zoe quill", "provisional:")
    click_button(page, "Merge")
    expect(decided).to_contain_text("Merged into Zoe Quill")
    waiting.get_by_role("link", name="Zoe Quill").click()
    page.get_by_label("Split off zoe-2").check()
    click_button(page, "Split off the ticked documents")
    click_button(page, "Split")
    expect(page.locator(".callout")).to_contain_text("1 document set apart")
    assert read_decisions() == [
        ("Moorsy", "merge", "Gordon Moore"),
        ("Zed Pike", "merge", "Zoe Quill"),
        ("Zoe Quill", "split", ""),
    ]


def test_asking_why_and_trying_a_text(url, page):
    page.goto(f"{url}#ask")
    page.get_by_label("Text", exact=True).fill("Bjørn Ås founded Sony.")
    click_button(page, "Find facts")
    expect(page.locator(".try-result")).to_contain_text("[Bjørn Ås] founded {Sony}")
    pick_entity(page, "Head", "bjorn", "as")
    pick_entity(page, "Tail", "sony", "sony")
    click_button(page, "Explain")
    expect(page.locator(".missing")).to_contain_text("Not found: never together")


def test_each_format_downloads_as_the_command_writes_it(curated, url, page, tmp_path):
    curated.accept("charles-dickens", "born_in", "portsmouth")
    page.goto(f"{url}#export")
    for name in FORMATS:
        with page.expect_download() as download:
            click_button(page, name)
        path = tmp_path / download.value.suggested_filename
        curated.export(path)
        assert download.value.path().read_bytes() == path.read_bytes()
        expect_message(
            page, "lacks 1 fact" if name == "quickstatements" else f"Downloaded {path.name}"
        )
    with page.expect_download() as download:
        click_button(page, "neo4j")
    with ZipFile(download.value.path()) as archive:
        assert sorted(archive.namelist()) == sorted(neo4j.FILES)


def test_every_page_fits_a_phone(url, page):
    page.set_viewport_size({"width": 400, "height": 700})
    names = ["queue", "new-entities", "ask", "overview", "export", "search?text=paris"]
    for name in [*names, "entity?id=intel", "document?id=long.txt"]:
        page.goto(f"{url}#{name}")
        expect(page.locator("main:not([inert]) h1")).to_be_visible()
        widths = "[document.body, document.querySelector('main')].map((part) => part.scrollWidth)"
        assert max(page.evaluate(widths)) <= 400, name
        if name == "overview":
            status = page.locator("table .tag", has_text="completed").first.bounding_box()
            assert status["x"] + status["width"] <= 400
        page.evaluate("document.querySelector('main').replaceChildren()")
