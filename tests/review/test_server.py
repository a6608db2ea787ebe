"""The server without a browser: who may use it, and what its queries answer."""

import json
import socket
import sys
import webbrowser
from argparse import Namespace

import httpx
import pytest

from factmill import InputError
from factmill.cli.review import handle_review
from factmill.review.address import bind_address
from factmill.review.server import ReviewServer
from tests.helpers import write_file
from tests.review.driving import list_logged_triples, query_queue, read_review_log


def build_change(triple, verdict="accepted", revision=0):
    ids = dict(zip(("head_id", "relation", "tail_id"), triple.split(), strict=True))
    return ids | {"verdict": verdict, "revision": revision}


def list_queue_ids(api, **filters):
    facts, cursor = [], {}
    while cursor is not None:
        page = api.get("queue", params=filters | cursor).json()
        facts, cursor = facts + page["facts"], page["next"]
    return facts


def test_another_site_can_neither_read_nor_post(curated, url, api):
    body = json.dumps({"changes": [build_change("bold founded intel")]})
    as_json, root = {"Content-Type": "application/json"}, url.rsplit("/", 2)[0]
    refused = [
        api.get(f"{root}/api/queue"),
        api.get(f"{root}/guess/api/queue"),
        api.get("queue", headers={"Host": "other.example"}),
        api.post(f"{root}/api/save", content=body, headers=as_json),
        api.post("save", content=body, headers={"Content-Type": "text/plain"}),
        api.post("save", content=body, headers=as_json | {"Origin": "http://other.example"}),
    ]
    assert {response.status_code for response in refused} == {httpx.codes.FORBIDDEN}
    assert api.get(f"{url}..%2Fserver.py").status_code == httpx.codes.NOT_FOUND
    faulty = [
        api.post("save", json=[]),
        api.post("save", content="{", headers=as_json),
        api.post("save", json={"changes": [build_change("bold founded intel", "maybe")]}),
        api.post("save", json={"changes": [build_change("bold founded nobody")]}),
        api.get("queue", params={"min_score": "high"}),
        api.get("entity"),
    ]
    assert {response.status_code for response in faulty} == {httpx.codes.BAD_REQUEST}
    assert read_review_log(curated) == []
    allowed = api.post("save", content=body, headers=as_json)
    assert allowed.json() == {"outcome": "saved"}
    assert "access-control-allow-origin" not in allowed.headers
    assert "default-src 'none'" in api.get(url).headers["content-security-policy"]


def test_the_browser_is_not_given_the_secret(curated, monkeypatch, capsys):
    opened_urls = []
    monkeypatch.setattr(webbrowser, "open", opened_urls.append)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setattr(ReviewServer, "serve_forever", lambda _: None)
    handle_review(Namespace(workspace=curated.path, sheet=None, port=0, no_browser=False))
    url = capsys.readouterr().out.strip()
    (launcher,) = curated.path.glob(".factmill/review-*.html")
    assert opened_urls == [launcher.as_uri()]
    assert url in launcher.read_text()
    assert launcher.stat().st_mode & 0o777 == 0o600


def test_the_address_is_kept_only_while_it_is_safe(tmp_path):
    def bind_port(port=0):
        address = bind_address(tmp_path / "review.html", port)
        address.listener.close()
        return address

    first = bind_port()
    assert bind_port().url == first.url
    port = first.port
    with socket.create_server(("127.0.0.1", port)):
        with pytest.raises(InputError, match=f"Port {port} cannot be used"):
            bind_port(port)
        second = bind_port()
    assert second.secret != first.secret
    (tmp_path / "review.html").chmod(0o644)
    assert bind_port().secret != second.secret


def test_each_order_and_filter_lists_its_facts_once(curated, api):
    def list_fact_ids(**filters):
        return [fact["fact_id"] for fact in list_queue_ids(api, **filters)]

    everything = query_queue(curated)
    assert list_fact_ids() == everything
    taught = curated.sql("FROM facts").set_index("fact_id").loc[list_fact_ids(order="teaching")]
    assert sorted(taught.index) == sorted(everything)
    doubt = list(zip(taught.held_out | taught.provisional, abs(taught.score - 0.5), strict=True))
    assert [each[0] for each in doubt] == sorted(each[0] for each in doubt)
    assert doubt[0] == min(doubt)
    middle = float(taught.score.median())
    narrow = query_queue(curated, f"relation = 'wrote' AND score >= {middle!r}::VARCHAR::DOUBLE")
    assert list_fact_ids(relation="wrote", min_score=middle) == narrow
    assert (
        list_fact_ids(document="long.txt")
        == list_fact_ids(name="bjorn")
        == list_fact_ids(entity="as")
        != []
    )

    curated.reject("as", "born_in", "chicago")
    curated.accept("bold", "founded", "intel")
    assert [fact["head_id"] for fact in list_queue_ids(api, status="decided", order="latest")] == [
        "bold",
        "as",
    ]
    assert len(list_fact_ids()) == len(everything) - 2


def test_search_ignores_case_accents_spaces_and_order(api):
    def search_ids(text):
        return [
            row["entity_id"] for row in api.get("search", params={"text": text}).json()["entities"]
        ]

    for text in ("mileva maric", "MARIĆ,  Mileva", "milevamaric", "mileva-maric"):
        assert search_ids(text) == ["mileva-maric"], text
    assert search_ids("bjorn as") == ["as"]
    assert search_ids("as")[0] == "as"
    assert search_ids("paris")[:2] == ["paris", "paris-texas"]
    assert search_ids("%") == search_ids("") == []
    assert api.get("search", params={"text": "poem"}).json()["more"]


def test_verdicts_are_saved_all_or_none(curated, api):
    def save(*changes, **options):
        return api.post("save", json={"changes": changes, **options}).json()

    both = [build_change("as born_in chicago"), build_change("as born_in paris")]
    assert [(f["tail"], f["origin"]) for f in save(*both)["facts"]] == [
        ("Chicago", "selected"),
        ("Paris", "selected"),
    ]
    assert [f["origin"] for f in save(build_change("marie-curie born_in chicago"))["facts"]] == [
        "kb"
    ]
    curated.accept("bold", "married_to", "as")
    stale = save(both[0], build_change("as married_to bold", "rejected"))
    assert (stale["outcome"], len(stale["facts"])) == ("stale", 1)
    assert len(read_review_log(curated)) == 1
    assert save(*both, allow_conflicts=True) == save(*both, is_retry=True) == {"outcome": "saved"}
    assert list_logged_triples(curated)[1:] == [
        "as born_in chicago accepted",
        "as born_in paris accepted",
    ]


def test_a_document_that_has_changed_is_not_marked_wrongly(curated, api):
    write_file(curated.path / "corpus/long.txt", "Something else.")
    document = api.get("document", params={"id": "long.txt"}).json()
    assert (document["changed"], document["segments"]) == (True, ["Something else."])
    (curated.path / "corpus/long.txt").unlink()
    assert "cannot be read now" in api.get("document", params={"id": "long.txt"}).text
