import gzip
import json
import shutil

import duckdb
import pandas as pd
import pytest

from factmill import InputError
from tests.helpers import (
    ROOT,
    query_store,
    run_stages,
    write_file,
)

pytestmark = pytest.mark.usefixtures("reused_stores")

SAMPLES = ROOT.parent / "shared" / "data" / "formats"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
TURTLE = f"""\ufeff@prefix : <x:/> . @prefix rdfs: <{RDFS}> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
:ada a :Person ; rdfs:label "Ada Lovelace"@en-GB, "Ада"@ru ; :born 1815 ; owl:sameAs :other ;
    <http://www.w3.org/2004/02/skos/core#altLabel> "She" ; :spouse :William_King ; :saw [] .
:Person rdfs:label "London" .
:spouse a owl:SymmetricProperty ; rdfs:label "married to" .
"""


def set_kb_file(workspace, name, content=None, settings=""):
    shutil.rmtree(workspace.path / "kb", ignore_errors=True)
    write_file(workspace.path / "factmill.toml", f"kb = '{name}'\n{settings}")
    if content is not None:
        (workspace.path / name).write_bytes(
            content.encode() if isinstance(content, str) else content
        )
    run_stages(workspace)


def list_problems(workspace):
    rows = query_store(workspace, "SELECT path || ': ' || reason FROM skipped_input")
    return [problem for (problem,) in rows]


def count_aligned(workspace):
    return len(query_store(workspace, "FROM aligned"))


def read_triples(workspace):
    return query_store(workspace, "SELECT head_id, relation, tail_id FROM triples")


@pytest.mark.parametrize("name", ["g.ttl", "g.nt.gz"])
def test_rdf(small, name):
    import pyoxigraph as ox

    statements = ox.parse(TURTLE[1:], ox.RdfFormat.TURTLE)
    as_lines = b"junk\n" + ox.serialize(statements, format=ox.RdfFormat.N_TRIPLES)
    set_kb_file(small, name, TURTLE if name == "g.ttl" else gzip.compress(as_lines))
    assert len(list_problems(small)) == (name != "g.ttl")
    assert query_store(
        small, "SELECT entity_id, name, types FROM entities WHERE entity_id[:2] = 'x:' ORDER BY 1"
    ) == [
        ("x:/William_King", "William King", []),
        ("x:/ada", "Ada Lovelace", ["x:/Person"]),
    ]
    assert query_store(small, "SELECT relation, name, is_symmetric FROM relations ORDER BY 1") == [
        ("x:/born", "x:/born", False),
        ("x:/spouse", "married to", True),
    ]
    assert query_store(
        small, "SELECT alias FROM aliases WHERE entity_id = 'x:/ada' ORDER BY 1"
    ) == [
        ("Ada Lovelace",),
        ("She",),
    ]
    assert count_aligned(small) == 1


def test_broken_turtle_is_not_half_loaded(small):
    set_kb_file(small, "g.ttl", TURTLE)
    before = read_triples(small)
    set_kb_file(small, "g.ttl", TURTLE.replace("William_King", "Other") + ":cut :off")
    assert "g.ttl: it cannot be read as Turtle" in str(list_problems(small))
    assert read_triples(small) == before


def test_wikidata(small):
    def build_claim(item, rank="normal"):
        value = {"entity-type": "item", "numeric-id": item}
        return {"rank": rank, "mainsnak": {"datavalue": {"value": value}}}

    claims = {
        "P31": [build_claim(5)],
        "P19": [build_claim(2), build_claim(3, "deprecated")],
        "P20": [build_claim(2)],
    }
    entities = [
        {"type": "item", "id": "Q1", "labels": {"mul": {"value": "Ada"}}, "claims": claims},
        {"type": "item", "id": "Q2", "labels": {"fr": {"value": "Londres"}}, "aliases": []},
        {"type": "item", "id": "Q3", "labels": {"en": {"value": "Paris"}}},
        {"type": "property", "id": "P19", "labels": {"fr": {"value": "né à"}}},
    ]
    dump = "[\n" + ",\n".join(map(json.dumps, entities)) + ",\n"
    set_kb_file(small, "d.json", dump, "[graph]\nlanguage = 'fr'\nproperties = ['P19']")
    assert "cut off" in str(list_problems(small))
    assert read_triples(small) == [("Q1", "P19", "Q2")]
    assert query_store(small, "SELECT name, types FROM entities ORDER BY entity_id") == [
        ("Ada", ["Q5"]),
        ("Londres", []),
    ]
    assert query_store(small, "SELECT name FROM relations") == [("né à",)]


def test_a_lone_file_of_names_is_a_kb(small):
    set_kb_file(small, "facts.tsv", "Subject\tPredicate\tObject\nAda Lovelace\tborn in\tLondon\n")
    assert read_triples(small) == [("Ada Lovelace", "born in", "London")]
    assert count_aligned(small) == 1


def test_an_unreadable_list_of_entities_does_not_turn_ids_into_names(small):
    (small.path / "kb/entities.csv").write_bytes(bytes(range(256)) * 9)
    with pytest.raises(InputError, match="missing, empty or unreadable"):
        small.run(train=False)


def test_a_workbook_with_a_sheet_for_each_table(small):
    with pd.ExcelWriter(small.path / "kb.xlsx") as book:
        for name in ("entities", "triples"):
            pd.read_csv(small.path / f"kb/{name}.csv").to_excel(book, sheet_name=name.title())
    set_kb_file(small, "kb.xlsx")
    assert count_aligned(small) == 2


def test_a_duckdb_table(small):
    with duckdb.connect(small.path / "mine.duckdb") as connection:
        connection.execute(
            "CREATE TABLE entities AS FROM (VALUES (1, 'London'), (2, 'Paris')) t(id, name)"
        )
        connection.execute('CREATE VIEW "my ""facts" AS SELECT 1 head, 5 relation, 2 tail')
    with pytest.raises(InputError, match="set kb_table"):
        set_kb_file(small, "mine.duckdb")
    set_kb_file(small, "mine.duckdb", settings="""kb_table = 'my "facts'""")
    with duckdb.connect(small.path / "mine.duckdb") as connection:
        connection.execute("INSERT INTO entities VALUES (3, 'Rome')")
        run_stages(small)
        assert "last good copy is kept" in str(list_problems(small))
    assert read_triples(small) == [("1", "5", "2")]
    run_stages(small)
    assert list_problems(small) == []
    assert len(query_store(small, "FROM entities")) == 3


@pytest.mark.skipif(not SAMPLES.exists(), reason="the public samples are not beside the checkout")
@pytest.mark.parametrize(
    "name",
    ["sample-KG.nt", "sample-KG.ttl", "wikidata-dump-cut-off.json"],
)
def test_public_samples_load(small, name):
    set_kb_file(small, SAMPLES / name)
    assert len(query_store(small, "FROM entities")) > 10


def test_a_dump_with_no_label_in_the_language_says_so(small):
    with pytest.raises(InputError, match="none of its items has a label in 'en'"):
        set_kb_file(small, "d.json", '{"type": "item", "id": "Q1", "labels": {}}')
