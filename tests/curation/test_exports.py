import csv
import io
import json
import random
import sys

import duckdb
import pyoxigraph
import pytest
from hypothesis import given
from hypothesis import strategies as st

from factmill import InputError
from factmill.cli.main import main
from factmill.curation.verdicts import VerdictRequest, record_verdicts
from factmill.formats.exports.facts import Target, add_value_columns
from factmill.formats.exports.quickstatements import write_quickstatements
from factmill.formats.exports.rdf import write_n_triples
from factmill.formats.exports.tables import COLUMNS
from factmill.tasks.publish.write_back import write_back
from factmill.terminal import escape_csv_cell, unescape_csv_cell
from tests.curation.rule_workspace import DICKENS_FACT
from tests.helpers import (
    ROOT,
    append_text,
    copy_workspace,
    write_file,
)

WILL_FACT = ("will", "born_in", "paris")
NEW = {"head": "provisional:1", "head_name": "Ida\tVoss", "head_type": "Q5|chemist"}


def build_fact(**given):
    usual = {"change": "add", "head": "Q1", "relation": "P19", "tail": "Q2", "fact_id": "f1"}
    usual |= {"ended": False, "can_end": True, "qualifiers": []}
    return add_value_columns(dict.fromkeys(COLUMNS) | usual | {"sources": [], "score": 0.5} | given)


def render_export(writer, *facts, **options):
    writer(facts, out := io.StringIO(), target := Target(**options))
    return out.getvalue(), target.left_out


def parse_statements(text):
    parsed = pyoxigraph.parse(text, pyoxigraph.RdfFormat.N_TRIPLES)
    return [(str(each.subject), str(each.predicate), str(each.object)) for each in parsed]


def test_a_consumer_of_changes_holds_exactly_the_accepted_facts(workspace):
    rng, triples = random.Random(1), [DICKENS_FACT, WILL_FACT, ("will", "spouse", "dickens")]
    layout, run_id = workspace.build_job().layout, workspace.status().last_run.run_id
    # Two consumers, of which the second asks seldom.
    held, cursors, accepted = [set(), set()], [run_id, run_id], set()
    steps = ["accepted", "run", 0, "rejected", 0, "accepted", 0]
    steps += rng.choices(
        ["accepted", "rejected", "proposed", "run", 0, 1], [4, 2, 1, 1, 4, 1], k=40
    )
    for number, step in enumerate([*steps, 0, 1]):
        if step == "run":
            run_id = workspace.run().run_id
        elif isinstance(step, str):
            triple = DICKENS_FACT if number < 7 else rng.choice(triples)
            record_verdicts(layout, [VerdictRequest(triple, step)])
            key = (*sorted(triple[::2]), triple[1])
            (accepted.add if step == "accepted" else accepted.discard)(key)
        else:
            for change, head, relation, tail in workspace.list_exported(since=cursors[step]):
                key = (*sorted([head, tail]), relation)
                (held[step].add if change == "add" else held[step].discard)(key)
            cursors[step] = run_id
            assert held[step] == accepted, steps[: number + 1]


def test_write_back_keeps_other_workspaces_rows_and_the_users_columns(workspace, tmp_path):
    def query_table(statement="SELECT head, score, note FROM accepted_facts ORDER BY ALL"):
        with duckdb.connect(tmp_path / "mine.duckdb") as connection:
            return connection.execute(statement).fetchall()

    query_table(
        "CREATE TABLE accepted_facts (head TEXT, relation TEXT, tail TEXT, score DOUBLE, "
        "source TEXT, note TEXT, PRIMARY KEY (head, relation, tail))"
    )
    other = copy_workspace(workspace, tmp_path / "other")
    for writer, triple in ((workspace, DICKENS_FACT), (other, WILL_FACT)):
        write_file(writer.path / "factmill.toml", "[write_back]\ndatabase = '../mine.duckdb'")
        writer.accept(*triple)
        assert write_back(writer.build_job()) is None
    query_table("UPDATE accepted_facts SET note = 'mine'")
    workspace.accept(*WILL_FACT)
    workspace.score = 0.5
    (workspace.path / "corpus/d.txt").rename(workspace.path / "corpus/moved.txt")
    workspace.run()
    assert query_table() == [("dickens", 0.5, "mine"), ("will", 0.9, "mine")]
    workspace.reject(*WILL_FACT)
    workspace.replace_text("kb/entities.csv", "dickens,", "boz,")
    workspace.run()
    write_file(workspace.path / "kb/redirects.csv", "old_id,new_id\ndickens,boz\n")
    workspace.run()
    assert query_table() == [("boz", 0.5, "mine"), ("will", 0.9, "mine")]
    assert query_table("SELECT source FROM accepted_facts WHERE head = 'boz'") == [
        ("factmill:moved.txt",)
    ]
    other.reject(*WILL_FACT)
    write_back(other.build_job())
    assert query_table() == [("boz", 0.5, "mine")]


def test_a_csv_export_has_the_listed_columns_and_the_reason_and_loads_back(workspace):
    append_text(workspace.path / "kb/entities.csv", "-a,Minus,\n=b,Equals,\n")
    workspace.run()
    workspace.accept("-a", "born_in", "=b", reason="seen")
    workspace.export(path := workspace.path / "out.csv")
    (row,) = csv.DictReader(path.read_text("utf-8-sig").splitlines())
    assert row["reason"] == "seen"
    manual = (ROOT / "docs/reviewing.md").read_text().partition("## Export")[2]
    assert [name for name in row if f"`{name}`" not in manual] == []
    path.replace(workspace.path / "kb/triples.csv")
    workspace.run()
    assert workspace.fetch_rows("SELECT head_id, tail_id, origin FROM triples") == [
        ("-a", "=b", "kb")
    ]


@given(st.text("'=-+@ 1a\t"))
def test_escaped_cell_round_trips(text):
    assert unescape_csv_cell(escape_csv_cell(text)) == text


def test_values_are_typed_in_the_tables_and_in_every_export(workspace):
    duckdb.connect(workspace.path / "mine.duckdb").close()
    write_file(workspace.path / "factmill.toml", "[write_back]\ndatabase = 'mine.duckdb'")
    append_text(workspace.path / "kb/triples.csv", "ada,born_on,1815-12-10\nwill,born_on,1805\n")
    workspace.run()
    workspace.accept("dickens", "born_on", "7 February 1812")
    workspace.accept("ada", "born_on", "1815")  # The KB has that already, and more precisely.
    early = "SELECT head_id FROM triples WHERE tail_date < DATE '1815-01-01' ORDER BY tail_date"
    for _ in range(2):
        assert workspace.fetch_rows(early) == [("will",), ("dickens",)]
        assert workspace.fetch_rows("SELECT tail FROM facts WHERE year(tail_date) = 1812") == [
            ("7 February 1812",)
        ]
        (row,) = workspace.export_records()
        assert (row["tail_value"], row["tail_datatype"][-5:]) == ("1812-02-07", "#date")
        workspace.run()
    assert not workspace.fetch_rows("FROM entities WHERE entity_id LIKE 'value:%'")
    with duckdb.connect(workspace.path / "mine.duckdb") as mine:
        assert mine.sql("SELECT year(tail_date) FROM accepted_facts").fetchall() == [(1812,)]
    workspace.export(workspace.path / "graph", format="neo4j")
    nodes = list(csv.DictReader((workspace.path / "graph/nodes.csv").read_text().splitlines()))
    assert [(node[":LABEL"], node["date:date"]) for node in nodes] == [
        *[("person", ""), ("date", "1812-02-07")]
    ]
    (edge,) = csv.DictReader((workspace.path / "graph/relationships.csv").read_text().splitlines())
    assert [edge[":START_ID"], edge[":END_ID"]] == [node["id:ID"] for node in nodes]


def test_rdf_carries_scores_sources_names_and_typed_literals():
    added = build_fact(
        **NEW, tail="value:date:1867", relation="born", sources=["a b", "doi:10.1/x"]
    )
    text, _ = render_export(
        write_n_triples, added, base_iri="http://e/", properties={"born": "P569"}
    )
    actual = parse_statements(text)
    ida, xsd = "<http://e/provisional%3A1>", "http://www.w3.org/2001/XMLSchema#"
    assert actual[0] == (ida, "<http://www.wikidata.org/prop/direct/P569>", f'"1867"^^<{xsd}gYear>')
    objects = {value for _, _, value in actual}
    assert objects >= {'"Ida\\tVoss"', "<http://e/chemist>", '"a b"', "<doi:10.1/x>"}
    assert f'"0.5"^^<{xsd}double>' in objects


@pytest.mark.parametrize(
    ("key", "iri"),
    [
        ("doi:10.1000/182", "doi:10.1000/182"),
        ("tag:example.org,2024:x", "tag:example.org,2024:x"),
        ("http://[::1]/a[1]%20_100%", "http://[::1]/a%5B1%5D%20_100%25"),
        ("MESH:D1", "urn:factmill:MESH%3AD1"),
    ],
)
def test_iris_are_kept_or_escaped(key, iri):
    assert (
        parse_statements(render_export(write_n_triples, build_fact(head=key))[0])[0][0]
        == f"<{iri}>"
    )


@given(st.sampled_from(["", "http://", "http://a/", "urn:"]), st.text(min_size=1))
def test_any_id_and_name_give_valid_rdf(start, text):
    added = build_fact(
        head="provisional:1", head_name=text, tail=start + text, sources=[start + text]
    )
    assert len(parse_statements(render_export(write_n_triples, added)[0])) == 9


def test_quickstatements_makes_new_items_and_lists_what_it_cannot_say():
    text, left_out = render_export(
        write_quickstatements,
        build_fact(**NEW),
        build_fact(head="ada"),
        build_fact(relation="born_in", sources=["https://example.org/a", 'x */\n"y']),
        build_fact(**NEW, tail="provisional:2"),
        build_fact(change="remove", relation="http://www.wikidata.org/prop/direct/P19"),
        build_fact(**NEW, tail="value:date:-0043-03"),
        build_fact(tail="value:quantity:42 km"),
        properties={"born_in": "P19"},
    )
    assert text.splitlines() == [
        'Q1\tP19\tQ2\tS854\t"https://example.org/a" /* x y */',
        "-Q1\tP19\tQ2",
        "Q1\tP19\t42U828224",
        *["CREATE", 'LAST\tLen\t"Ida Voss"', "LAST\tP31\tQ5", 'LAST\tDen\t"chemist"'],
        *["LAST\tP19\tQ2", "LAST\tP19\t-0044-03-00T00:00:00Z/10/J"],
    ]
    assert len(left_out) == 2
    assert "'ada' is not the id of a Wikidata item" in left_out[0]


def test_a_documents_escape_sequences_do_not_reach_the_terminal(workspace, capsys, monkeypatch):
    write_file(workspace.path / "corpus/d.txt", "Charles Dickens \x1b[2J\x9b Portsmouth.")
    workspace.run()
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for command in (["export", "--proposed"], ["sql", "--format=csv", "FROM evidence"]):
        assert main([*command, "-w", str(workspace.path)]) == 0
        assert "Dickens \\x1b[2J\\x9b Portsmouth" in capsys.readouterr().out


@pytest.mark.parametrize(
    "query",
    [
        "COPY (SELECT 1) TO 'reviews.jsonl'",
        "WITH c AS (COPY (SELECT 1) TO 'reviews.jsonl') SELECT 1",
        "EXPLAIN ANALYZE COPY (SELECT 1) TO 'reviews.jsonl'",
        "USE memory; DETACH published; ATTACH 'facts.duckdb' AS f; DELETE FROM f.facts",
        "ATTACH '.factmill/work.duckdb' AS w; DELETE FROM w.records",
        "EXPORT DATABASE 'kb'",
        "SET log_query_path = 'reviews.jsonl'; SELECT 1",
        "CALL enable_profiling(save_location = 'reviews.jsonl'); SELECT 1",
    ],
)
def test_a_query_writes_no_file(workspace, monkeypatch, query):
    def list_files():
        return {path: path.read_bytes() for path in workspace.path.rglob("*") if path.is_file()}

    monkeypatch.chdir(workspace.path)
    before = list_files()
    with pytest.raises(InputError):
        workspace.sql(query)
    assert list_files() == before


def test_a_query_reads_the_users_own_files(workspace, monkeypatch):
    monkeypatch.chdir(workspace.path)
    write_file(workspace.path / "mine.json", json.dumps([{"copy": "ada"}]))
    query = """
        SET TimeZone = 'UTC'; ATTACH '.factmill/work.duckdb' AS w; -- Read-only.
        CREATE TEMP TABLE mine AS FROM 'mine.json';
        SELECT name FROM mine JOIN w.entities ON copy = entity_id WHERE name <> ?
    """
    assert workspace.fetch_rows(query, "") == [("Ada Lovelace",)]
    assert workspace.fetch_rows("PIVOT facts ON status USING count(*) GROUP BY relation") == [
        ("born_in", 3)
    ]
    assert len(workspace.sql("EXPLAIN FROM facts")) == 1
