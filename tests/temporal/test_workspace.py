"""Periods from the files to the tables, the exports and write-back. No model is used."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from factmill.formats.kb.rdf import read_rdf
from factmill.formats.kb.wikidata import read_wikidata
from factmill.settings.inputs import GraphSettings
from tests.helpers import (
    ROOT,
    append_text,
    assert_tables_equal,
    format_json_lines,
    query_rows,
    read_tables,
    write_file,
)
from tests.sql.literal import build_table, fetch_rows, run_sql_file

LAST_RUN = "run_id = (SELECT run_id FROM about)"


def test_facts_have_their_last_period(published_news):
    query = "SELECT tail, valid_from, valid_to, ended, conflict, end_proposed FROM facts ORDER BY 1"
    assert query_rows(published_news, query) == [
        ("Ann", None, "2015-09-08", True, False, False),
        ("Bob", "2015-09-08", None, False, False, False),
        ("Cy", None, None, True, False, False),
        ("Dee", None, None, False, False, False),
        ("Eve", "2000", "2004", True, False, False),
        ("Flo", None, "1980", True, False, False),
        ("Hal", "2012-05", "2020-05", True, False, True),
        ("Jo", None, None, False, True, False),
        ("Kit", None, None, False, False, False),
    ]


@pytest.mark.parametrize(
    ("day", "expected"),
    [
        ("1975-01-01", "Ann Cy Flo Jo Kit"),
        ("1992-01-01", "Ann Cy Eve Jo Kit"),
        ("1997-01-01", "Ann Cy Jo Kit"),
        ("2016-01-01", "Bob Dee Hal Jo Kit"),
        ("2021-01-01", "Bob Dee Jo Kit"),
    ],
)
def test_facts_as_of_a_day(published_news, day, expected):
    query = f"SELECT tail FROM facts_as_of(DATE '{day}') ORDER BY 1"
    assert [name for (name,) in query_rows(published_news, query)] == expected.split()


def test_the_recipes_about_time_find_their_answers(published_news):
    page = (ROOT / "docs/recipes.md").read_text().partition("## Who holds it now")[2]
    page = re.sub("'capital_of'|'acquired'", "'led_by'", page).replace("'price'", "'salary'")
    page = page.replace("tail = 'Nigeria'", "head = 'Acme'").replace("'Microsoft'", "'Acme'")
    recipes = re.findall(r"```sql\n(.*?)```", page, re.DOTALL)
    current, qualified, sourced, ended = (query_rows(published_news, recipe) for recipe in recipes)
    assert [row[1] for row in current] == ["Bob"]
    assert qualified[0] == ("Bob", "2015-09-08", "2,000,000 USD")
    assert sourced[0][2:4] == ("Kit", 2)
    assert [row[2:5] for row in ended] == [("Hal", "2020-05", "n6")]


def test_reprints_are_one_document_and_a_publisher_is_one_source(published_news):
    query = "SELECT n_documents, n_sources FROM facts WHERE tail = 'Kit'"
    assert query_rows(published_news, query) == [(2, 2)]


def test_near_duplicates_pool_to_the_score_of_one():
    def pool(passage_ids, clustered_ids):
        scores = [("m", key, "a", "r", "b", 2.0, None, 2.0, 2.0) for key in passage_ids]
        columns = "model_id passage_id head_id relation tail_id logit bag_logit reader_logit"
        inputs = {
            "text_scores": build_table(f"{columns} verifier_logit", *scores),
            "pairs": build_table("head_id tail_id n_passages", ("a", "b", len(passage_ids))),
            "relations": build_table("relation is_symmetric", ("r", False)),
            "passage_entities": build_table(
                "passage_id entity_id", *((key, name) for key in passage_ids for name in "ab")
            ),
            "passage_clusters": build_table(
                "passage_id cluster_id content_id", *((key, "c", key) for key in clustered_ids)
            ),
        }
        session = run_sql_file(
            "score/pool", inputs, source="text_scores", model_id="m", sample_size=None
        )
        return fetch_rows(session, "SELECT n_read, text, repeats FROM pooled")[0]

    assert pool("xyz", "xyz") == pytest.approx(pool("x", "x"))
    assert pool("xyz", "xy") == pytest.approx(pool("xz", "x"))
    assert pool("xz", "x")[2] > 0.5


def test_the_kb_dates_are_read_and_a_bad_one_loses_no_triple(published_news):
    query = "SELECT head_id, valid_from, valid_to, ended FROM triples WHERE tail_id = 'gus'"
    assert query_rows(published_news, query) == [
        ("corvid", "1970", "1975", True),
        ("dalby", "1980", None, False),
        ("fenwick", None, None, False),
        ("garnet", None, None, False),
    ]
    assert "'soon' is no date" in query_rows(published_news, "SELECT reason FROM skipped")[0][0]


def test_wikidata_qualifiers_give_periods(tmp_path):
    time = {"type": "time", "value": {"time": "+1975-00-00T00:00:00Z", "precision": 9}}
    statement = {
        "mainsnak": {"datavalue": {"value": {"entity-type": "item", "id": "Q2"}}},
        "qualifiers": {"P580": [{"datavalue": time}], "P582": [{"snaktype": "somevalue"}]},
    }
    item = {"id": "Q1", "type": "item", "labels": {"en": {"value": "A"}}}
    write_file(tmp_path / "kb.json", json.dumps(item | {"claims": {"P26": [statement]}}))
    write_file(
        tmp_path / "kb.ttl",
        "@base <http://www.wikidata.org/> . <entity/Q1> <prop/P26> _:s . _:s <prop/statement/P26> "
        "<entity/Q2> ; <prop/qualifier/P582> _:unknown ; <prop/qualifier/P580> "
        '"1975-01-01T00:00:00Z"'
        "^^<http://www.w3.org/2001/XMLSchema#dateTime> .",
    )
    settings = GraphSettings().with_default_language("en")
    for read, name in ((read_wikidata, "kb.json"), (read_rdf, "kb.ttl")):
        periods = [row.cells[4:] for row in read(tmp_path / name, settings) if row.kind == "period"]
        assert periods == [["1975", "", "true"]]


def test_explain_shows_periods_and_qualifiers(published_news):
    text = str(published_news.explain("Acme", "led_by", "Ann"))
    assert "Time: until 2015-09-08; succeeded by Acme led_by Bob" in text
    assert "salary: 2,000,000 USD" in str(published_news.explain("Acme", "led_by", "Bob"))


def test_later_news_ends_facts_and_equals_a_rebuild(news):
    first_run = query_rows(news, "SELECT run_id FROM about")[0][0]
    news.accept("Acme", "led_by", "Bob")
    later = [
        {"id": "l1", "date": "2022-03-04", "text": "Acme ousted its chief executive, Bob, today."},
        {"id": "l2", "date": "2022-03-04", "text": "Fenwick named Ida chief executive in 2021."},
    ]
    append_text(news.path / "corpus/news.jsonl", format_json_lines(*later))
    assert "KB triples that the text ends: 2" in str(news.run())
    changes = f"SELECT head, tail, change, valid_to FROM fact_changes WHERE {LAST_RUN} ORDER BY ALL"
    assert query_rows(news, changes) == [
        ("Acme", "Bob", "ended", "2022-03-04"),
        ("Fenwick", "Gus", "ended", "2021"),
        ("Fenwick", "Ida", "added", None),
    ]
    evidence = "SELECT doc_id FROM evidence JOIN facts USING (fact_id) WHERE tail = 'Bob'"
    assert sorted(query_rows(news, evidence)) == [("l1",), ("n1",)]
    assert news.list_exported(since=first_run) == [("end", "acme", "led_by", "bob")]
    updated = read_tables(news)
    (news.path / ".factmill/work.duckdb").unlink()
    news.run()
    assert_tables_equal(updated, read_tables(news))


def test_an_ended_fact_is_never_exported_or_written_back_as_current(news):
    for head, tail in (("Acme", "Bob"), ("Borel", "Cy"), ("Ember", "Hal")):
        news.accept(head, "led_by", tail)
    changes = {row["tail"]: (row["change"], row["valid_to"]) for row in news.export_records()}
    assert changes == {"bob": ("add", None), "cy": ("end", None), "hal": ("end", "2020-05")}
    news.export(news.path / "out.nt")
    lines = (news.path / "out.nt").read_text("utf-8").splitlines()
    assert [line.split()[2] for line in lines if line[0] == "<"] == ["<urn:factmill:bob>"]
    assert any('<https://schema.org/endDate> "2020-05"' in line for line in lines)
    assert any('<urn:factmill:salary> "2000000' in line for line in lines)

    write_file(news.path / "factmill.toml", "[write_back]\ndatabase = 'sqlite:///mine.db'\n")
    with closing(sqlite3.connect(news.path / "mine.db", autocommit=True)) as database:
        database.execute("CREATE TABLE accepted_facts (head, relation, tail, score, source)")
        assert "has no column to say so" in str(news.run())
        assert database.execute("SELECT tail FROM accepted_facts").fetchall() == [("bob",)]
        database.execute("ALTER TABLE accepted_facts ADD COLUMN ended")
        news.run()
        written = database.execute("SELECT tail, ended FROM accepted_facts ORDER BY 1").fetchall()
    assert written == [("bob", 0), ("cy", 1), ("hal", 1)]


def test_quickstatements_have_dates_and_qualifiers():
    from io import StringIO

    from factmill.formats.exports.facts import Target
    from factmill.formats.exports.quickstatements import write_quickstatements

    price = {"name": "price", "value_id": "value:number:5", "value": "5"}
    fact = {"change": "end", "head": "Q1", "relation": "P26", "tail": "Q2", "sources": []}
    fact |= {"valid_from": "1975", "valid_to": None, "ended": True, "can_end": True}
    event = fact | {"change": "add", "ended": False, "can_end": False, "qualifiers": [price]}
    target = Target(properties={"price": "P2284"})
    write_quickstatements([fact | {"qualifiers": []}, event], output := StringIO(), target)
    assert output.getvalue().splitlines() == [
        "Q1\tP26\tQ2\tP580\t+1975-00-00T00:00:00Z/9\tP582\tsomevalue",
        "Q1\tP26\tQ2\tP585\t+1975-00-00T00:00:00Z/9\tP2284\t5",
    ]
