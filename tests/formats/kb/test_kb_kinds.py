"""KBs as people have them, through the ingest stage alone."""

import json
import tracemalloc

import openpyxl
import pandas as pd
import pytest

from factmill import InputError, Workspace
from factmill.execution.job import Job
from factmill.formats.corpora import read_pubtator
from factmill.formats.kb.tables import read_kb_table
from factmill.layout import Layout
from factmill.settings import Settings
from factmill.tasks.ingest.kb import ingest_kb
from tests.helpers import (
    query_store,
    run_stages,
    write_file,
)

QUERIES = {
    "triples": """SELECT h.name, r.name, t.name FROM triples JOIN relations r USING (relation)
        JOIN kb_entities h ON h.entity_id = head_id JOIN kb_entities t ON t.entity_id = tail_id""",
    "aliases": "SELECT alias FROM aliases",
    "problems": "SELECT path || ': ' || reason "
    "FROM (FROM unreadable UNION ALL BY NAME FROM unknown_entities)",
    "negatives": "SELECT head_id, relation, coalesce(tail_id, '') FROM negatives",
    "redirects": "FROM redirects",
    "descriptions": "SELECT description FROM relations WHERE description IS NOT NULL",
    "entity_descriptions": "SELECT name, description FROM kb_entities WHERE description NOTNULL",
    "templates": "SELECT relation, coalesce(template, 'NULL') FROM relations",
}
BORN = ["Ada Byron|born_in|London", "Mary Lee|born_in|Paris"]
TABBED = "Ada Byron\tborn_in\tLondon\nMary Lee\tborn_in\tParis\n"
NODES = "1,Ada Byron,P\n2,London,C\n3,Mary Lee,P\n4,Paris,C\n"
EDGES = "1,born_in,2\n3,born_in,4\n"
PREFIXES = """@prefix : <http://x.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix s: <http://schema.org/> . @prefix wb: <http://wikiba.se/ontology#> .
@prefix wd: <http://www.wikidata.org/entity/> . @prefix p: <http://www.wikidata.org/prop/> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> . @prefix dbo: <http://dbpedia.org/ontology/> .
@prefix ps: <http://www.wikidata.org/prop/statement/> . @prefix r: <http://dbpedia.org/resource/> .
@prefix st: <http://www.wikidata.org/entity/statement/> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
"""


@pytest.fixture
def ingest(tmp_path, reused_stores):
    def run(files, settings=""):
        write_file(tmp_path / "factmill.toml", settings)
        for name, content in files.items():
            write_file(tmp_path / "kb" / name, "")
            (tmp_path / "kb" / name).write_bytes(
                content if isinstance(content, bytes) else content.encode()
            )
        run_stages(workspace := Workspace(tmp_path), [ingest_kb])
        return {
            name: sorted(map("|".join, query_store(workspace, query)))
            for name, query in QUERIES.items()
        }

    return run


def build_parquet(**columns):
    return pd.DataFrame(columns).to_parquet()


@pytest.mark.parametrize(
    "files",
    [
        {"train.txt": TABBED, "README.md": "Notes"},
        {"triples.csv": TABBED.replace("\t", ",")},
        {
            "a_nodes.csv": "id,name,category\n" + NODES,
            "a_edges.csv": "subject,predicate,object,relation\n" + EDGES,
        },
        {
            "people.csv": "key:ID(X),name:string,:LABEL\n" + NODES,
            "relations.csv": ":START_ID(X),:TYPE,:END_ID(X)\n" + EDGES,
        },
        {
            "v1-nodes.tsv": "id,label,kind\n" + NODES,
            "v1-edges.sif": "source,metaedge,target\n" + EDGES,
            "triples.csv": "head,relation,tail\n",
        },
        {
            "all.csv": "_id,name,_labels,_start,_type,_end\n"
            + NODES
            + ",,,1,born_in,2\n,,,3,born_in,4\n"
        },
        {
            "query.csv": "who,whoLabel,born_in,born_inLabel\n"
            "Q1,Ada Byron,Q2,London\nQ3,Mary Lee,Q4,Paris\n"
        },
        {
            "query.csv": "a,aLabel,prop,propLabel,b,bLabel\n1,Ada Byron,P,born_in,2,London\n"
            "3,Mary Lee,P,born_in,4,Paris\n"
        },
        {
            "triples.parquet/_SUCCESS": "",
            "triples.parquet/relation=born_in/part-0.parquet": build_parquet(
                head=["Ada Byron"], tail=["London"]
            ),
            "triples.parquet/relation=born_in/part-1.parquet": build_parquet(
                head=["Mary Lee"], tail=["Paris"]
            ),
        },
    ],
)
def test_tables_of_other_tools(ingest, files):
    kb = ingest(files)
    assert (kb["triples"], kb["problems"]) == (BORN, [])
    assert kb["aliases"] == ["Ada Byron", "London", "Mary Lee", "Paris"]


def test_an_unknown_header_is_not_taken_for_a_triple_and_a_setting_maps_it(ingest):
    files = {"facts.tsv": "who\thow\twhere\n" + TABBED}
    with pytest.raises(InputError, match=r"who, how, where.*Set columns\.head"):
        ingest(files)
    assert (
        ingest(files, "[columns]\nhead = 'Who'\nrelation = 'how'\ntail = 'where'")["triples"]
        == BORN
    )


def test_every_ignored_file_is_reported(ingest):
    with pytest.raises(InputError, match=r"The files here are: g\.gexf, old\."):
        ingest({"g.gexf": "<g/>", "old/a.csv": "x"})
    kb = ingest({"triples.tsv": TABBED, "triples_old.tsv": "A\tborn_in\tB\n"})
    assert kb["triples"] == BORN
    assert [line.split(":")[0] for line in kb["problems"]] == [
        "g.gexf",
        "old",
        "triples_old.tsv",
    ]


def test_tables_are_read_in_the_code_page_of_the_language(ingest):
    table = ("head,relation,tail\n" + "Лев Толстой,родился в,Ясная Поляна").encode("cp1251")
    kb = ingest({"triples.csv": table}, "[passages]\nlanguage = 'ru'")
    assert kb["triples"] == ["Лев Толстой|родился в|Ясная Поляна"]


def test_redirects_and_negatives(ingest):
    kb = ingest(
        {
            "entities.csv": "id,name,synonyms\na,A,Ay|Aye\nb,B\n",
            "relations.csv": "id,description\nr,what r means\n",
            "triples.csv": "head,relation,tail,negated\nold,r0,b,\nb,r,a,True\n",
            "redirects.csv": "old id,new id\nold,mid\nmid,a\nx,y\ny,x\nb,a\nr0,r\n",
        }
    )
    assert kb["redirects"] == ["mid|a", "old|a", "r0|r"]
    assert (kb["triples"], kb["negatives"]) == (["A|r|B"], ["b|r|a"])
    assert (kb["aliases"], kb["descriptions"]) == (["A", "Ay", "Aye", "B"], ["what r means"])
    assert ["circle" in line for line in kb["problems"]] == [True, True]


@pytest.mark.parametrize("entities", [{}, {"entities.csv": "id,name\nAda,Ada\nMay,May\n"}])
def test_relations_that_hold_values_are_recognised(ingest, entities):
    rows = "Ada,born,10 December 1815\nMay,born,618\nMay,born,the next year\nAda,ran,42km\n"
    kb = ingest({"triples.csv": "head,relation,tail\n" + rows, **entities})
    assert kb["triples"] == ["Ada|born|10 December 1815", "Ada|ran|42 km", "May|born|AD 618"]
    assert kb["aliases"] == ["Ada", "May"]
    assert kb["problems"] == ['triples.csv: "the next year" is no date, number or entity\'s id']


def test_a_mistyped_number_is_reported_and_an_ambiguous_date_too(ingest):
    rows = EDGES + "1,born_in,22\n3,saw,44\n1,born,1815\n1,died,01/02/1852\n"
    kb = ingest(
        {"entities.csv": "id,name,type\n" + NODES, "triples.csv": "head,relation,tail\n" + rows}
    )
    assert kb["triples"] == sorted([*BORN, "Ada Byron|born|1815"])
    ambiguous, *mistyped = kb["problems"]
    assert "set columns.date_order" in ambiguous
    assert mistyped == [f'triples.csv: no entity has the id "{key}"' for key in (22, 44)]


def test_wikibase_rdf(ingest):
    graph = """wd:Q1 a wb:Item, <http://www.wikidata.org/prop/novalue/P40> ; rdfs:label "Ada"@mul ;
        wdt:P19 wd:Q2 ; p:P19 st:a, st:b ; wdt:P569 "1815-01-01T00:00:00Z"^^xsd:dateTime ;
        wdt:P214 "12345" ; wdt:P856 <http://ada.org/Londres> .
    st:a ps:P19 wd:Q2 ; wb:rank wb:NormalRank . st:b ps:P19 wd:Q3 ; wb:rank wb:DeprecatedRank .
    wd:Q2 rdfs:label "London"@mul, "Londres"@pt-br, "Лондон"@ru . wd:Q3 rdfs:label "Paris"@pt .
    wd:Q9 owl:sameAs wd:Q1 . <http://w.org/wiki/Ada> a s:Article ; s:about wd:Q1 ; s:name "Ada" .
    wd:P19 a wb:Property ; rdfs:label "nasceu em"@pt ;
        s:description "onde"@pt ; wb:directClaim wdt:P19 .
    wd:P569 rdfs:label "nasceu"@pt ."""
    kb = ingest({"g.ttl": PREFIXES + graph}, "[graph]\nlanguage = 'pt-BR'")
    kb = json.loads(
        json.dumps(kb)
        .replace("http://www.wikidata.org/entity/", "")
        .replace("http://www.wikidata.org/prop/direct/", "")
    )
    assert kb == {
        "triples": ["Ada|nasceu em|Londres", "Ada|nasceu|1815"],
        "aliases": ["Ada", "London", "Londres", "Paris"],
        "problems": [],
        "negatives": ["Q1|P19|Q3", "Q1|P40|"],
        "redirects": ["Q9|Q1"],
        "descriptions": ["onde"],
        "entity_descriptions": [],
        "templates": ["P19|NULL", "P569|NULL"],
    }


def test_dbpedia_and_skos_xl(ingest, caplog):
    graph = """r:Ada xl:prefLabel :l ; dbo:birthPlace r:London ; dbo:wikiPageWikiLink r:Sum ;
        <http://purl.org/dc/terms/subject> <http://dbpedia.org/resource/Category:London> ;
        dbo:height "165"^^<http://dbpedia.org/datatype/centimetre> ;
        :motto "Onward" ; :near :London .
    :l a xl:Label ; xl:literalForm "Ada Byron"@en . r:London rdfs:label "London"@en .
    <http://dbpedia.org/resource/Category:London> rdfs:label "London"@en .
    r:Londinium rdfs:label "Londinium"@en ; dbo:wikiPageRedirects r:London .
    dbo:birthPlace rdfs:label "born_in" . dbo:height rdfs:label "is" . :near rdfs:label "near" ."""
    kb = ingest({"g.ttl": PREFIXES + graph})
    assert kb["triples"] == [BORN[0], "Ada Byron|is|165 cm", "Ada Byron|near|London"]
    assert kb["aliases"] == ["Ada Byron", "Londinium", "London"]
    assert "left out of http://x.org/motto" in caplog.text


def test_owl(ingest):
    import pyoxigraph as ox

    graph = """@prefix o: <http://www.geneontology.org/formats/oboInOwl#> .
    :a a owl:Class ; rdfs:label "aspirin" ; o:hasExactSynonym "ASA" ; o:hasBroadSynonym "pill" ;
        rdfs:subClassOf :d, [ a owl:Restriction ; owl:onProperty :t ; owl:someValuesFrom :f ] .
    :f a owl:Class ; rdfs:label "fever" . :d a owl:Class ; rdfs:label "drug" .
    :t a owl:ObjectProperty ; rdfs:label "treats" . rdfs:subClassOf rdfs:label "is_a" .
    :z a owl:Class ; rdfs:label "obsolete" ; owl:deprecated true ."""
    xml = ox.serialize(ox.parse(PREFIXES + graph, ox.RdfFormat.TURTLE), format=ox.RdfFormat.RDF_XML)
    kb = ingest({"o.owl": xml})
    assert kb["triples"] == ["aspirin|is_a|drug", "aspirin|treats|fever"]
    assert (kb["aliases"], kb["problems"]) == (["ASA", "aspirin", "drug", "fever"], [])


def test_obo(ingest):
    stanzas = """format-version: 1.2\n
[Term]\nid: X:1\nname: aspirin\nalt_id: X:9\nsynonym: "ASA" EXACT []\nsynonym: "pill" BROAD []
is_a: X:3 ! drug\nrelationship: t X:2 ! fever\n
[Term]\nid: X:2\nname: fever\n\n[Term]\nid: X:3\nname: drug\n
[Term]\nid: X:4\nname: obsolete\nis_obsolete: true\nreplaced_by: X:1\n
[Typedef]\nid: t\nname: treats\ndef: "Cures." []"""
    kb = ingest({"o.obo": stanzas})
    assert kb["triples"] == ["aspirin|is_a|drug", "aspirin|treats|fever"]
    assert kb["aliases"] == ["ASA", "aspirin", "drug", "fever"]
    assert (kb["redirects"], kb["descriptions"]) == (["X:4|X:1", "X:9|X:1"], ["Cures."])


def test_wikidata_values_negatives_redirects_and_deep_nesting(ingest):
    def build_claim(kind, rank="normal", **value):
        return {"rank": rank, "mainsnak": {"datavalue": {"type": kind, "value": value}}}

    claims = {
        "P1": [build_claim("time", time="-0044-03-15T00:00:00Z", precision=11)],
        "P2": [build_claim("time", time="+1900-00-00T00:00:00Z", precision=7)],
        "P3": [
            build_claim("quantity", amount="+1.70", unit="http://www.wikidata.org/entity/Q11573")
        ],
        "P4": [build_claim("time", "deprecated", time="+1815-01-01T00:00:00Z", precision=9)],
        "P5": [{"mainsnak": {"snaktype": "novalue"}}],
    }
    item = {"type": "item", "id": "Q1", "labels": {"en": {"value": "A"}}, "claims": claims}
    lines = [json.dumps({"entities": {"Q7": item}}), "[" * 200_000]
    deep = '{"head": "Q1", "relation": "r", "tail": ' + "[" * 600 + "]" * 600 + "}\n"
    kb = ingest({"d.json": "\n".join(lines), "triples.jsonl": deep})
    assert kb["triples"] == ["A|P1|15 March 44 BC", "A|P2|19th century", "A|P3|1.7 m"]
    assert (kb["negatives"], kb["redirects"]) == (
        ["Q1|P4|value:date:1815", "Q1|P5|"],
        ["Q7|Q1"],
    )
    assert [line.split(":")[0] for line in kb["problems"]] == ["d.json", "triples.jsonl"]


def test_indented_wikidata(ingest):
    items = [{"type": "item", "id": f"Q{n}", "labels": {"en": {"value": n}}} for n in "12"]
    for content in (items, {"entities": {item["id"]: item for item in items}}):
        kb = ingest({"d.json": json.dumps(content, indent=2)})
        assert (kb["aliases"], kb["problems"]) == (["1", "2"], [])


def test_types_that_differ_in_letter_case_are_one(ingest, tmp_path):
    entities = "id,name,type\na,A,City\nb,B,CITY|port\nc,C,City|city\nd,D,\n"
    ingest({"entities.csv": entities, "triples.csv": "head,relation,tail\na,r,b\n"})
    with Job(Layout(tmp_path), Settings()).open_store() as store:
        types = store.fetch_value("SELECT list(types ORDER BY entity_id) FROM kb_entities")
    assert types == [["City"], ["City", "port"], ["City"], []]


def test_a_stray_cell_in_a_workbook_costs_no_memory(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "name"], [7, "Ada"]):
        book.active.append(row)
    book.active["Z200000"] = "stray"
    book.save(tmp_path / "e.xlsx")
    tracemalloc.start()
    kb = [row.cells for row in read_kb_table(tmp_path / "e.xlsx", "entities")]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert kb == [["7", "Ada", ""]]
    assert peak < 10_000_000


@pytest.mark.parametrize(
    ("cell", "ids"),
    [
        ("p|SUB|V|600|E", ["p|SUB|V|600|E"]),
        ("tmVar:c|DEL|1_2|AG;VariantGroup:0;RS#:11", ["tmVar:c|DEL|1_2|AG", "RS#:11"]),
        ("D1|D2", ["D1", "D2"]),
    ],
)
def test_pubtator_keeps_the_id_of_a_variant_whole(tmp_path, cell, ids):
    write_file(tmp_path / "a.txt", f"7|t|V600E\n7\t0\t5\tV600E\tVariant\t{cell}\n")
    assert [list(record.entities) for record in read_pubtator(tmp_path / "a.txt")] == [ids]


TEMPLATES = "id,template\nborn_in,{head} was born in {tail} {0.__class__\nknows,\n"


@pytest.mark.parametrize(
    "other_files",
    [{}, {"triples.csv": "head,relation,tail\n", "entities.csv": "id,name,type\n"}],
)
def test_relations_alone_are_ingested_with_templates(ingest, other_files):
    kb = ingest({"relations.csv": TEMPLATES} | other_files)
    assert kb["templates"] == ["born_in|{head} was born in {tail} {0.__class__", "knows|NULL"]
    assert kb["problems"] == []


def test_relations_beside_unreadable_triples_are_refused(ingest):
    with pytest.raises(InputError, match=r"triples\.csv is missing"):
        ingest({"relations.csv": TEMPLATES, "facts.pdf": "%PDF"})


def test_template_without_placeholder_is_refused(ingest):
    with pytest.raises(InputError, match=r"line 2: its template 'born in \{tail\}' lacks \{head\}"):
        ingest({"relations.csv": "id,template\nborn_in,born in {tail}\n"})


@pytest.mark.parametrize(
    "files",
    [
        {
            "entities.csv": "id,name,description\n1,Ada,a poet\n2,London,\n",
            "triples.csv": "head,relation,tail\n1,born_in,2\n",
        },
        {"g.ttl": PREFIXES + ':Ada :born_in :London; s:description "x"@de, "a poet"@en .'},
        {
            "g.obo": '[Term]\nid: X:1\nname: Ada\ndef: "a poet" []\nis_a: X:2\n\n'
            "[Term]\nid: X:2\nname: poet\n"
        },
        {
            "dump.json": '{"type": "item", "id": "Q1", "labels": {"en": {"value": "Ada"}}, '
            '"descriptions": {"en": {"value": "a poet"}}}'
        },
    ],
)
def test_entity_descriptions_are_read(ingest, files):
    assert ingest(files)["entity_descriptions"] == ["Ada|a poet"]
