"""Corners of the KB formats' specifications, through the ingest stage alone."""

import json

import pytest

from factmill import InputError
from factmill.formats.kb.obo import read_obo
from factmill.settings.inputs import GraphSettings
from tests.formats.kb.test_kb_kinds import BORN, TABBED, ingest

__all__ = ["ingest"]

GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="urn:y">{}</graphml>'


@pytest.mark.parametrize(
    "content",
    [
        """<key id="d0" for="edge" attr.name="keywords"/><graph edgedefault="undirected">
        <node id="London"/><node id="&quot;Ada Byron&quot;"/>
        <edge source="&quot;Ada Byron&quot;" target="London">
        <data key="d0">born_in, born_in&lt;SEP>born_in</data></edge></graph>""",
        """<graph><node id="n0" labels=":Person:Poet"><data key="name">Ada Byron</data></node>
        <node id="n1"><data key="name">London</data></node>
        <edge source="n0" target="n1" label="born_in"/></graph>""",
        """<graph><node id="n0"><data key="d6"><y:S><y:NodeLabel>Ada
        Byron</y:NodeLabel></y:S></data><graph><node id="n0::n0"><data key="d6"><y:S>
        <y:NodeLabel>London</y:NodeLabel></y:S></data></node></graph></node>
        <edge source="n0" target="n0::n0"><data key="d9"><y:EdgeLabel>born_in</y:EdgeLabel></data>
        </edge></graph>""",
        """<key id="k" for="edge" attr.name="Relation"><default>born_in</default></key>
        <graph><edge source="1" target="2"><data key="type">Directed</data></edge>
        <node id="1"><data key="label">Ada Byron</data></node>
        <node id="2"><data key="label">London</data></node></graph>""",
    ],
    ids=["lightrag", "neo4j", "yed-nested", "default"],
)
def test_graphml_dialects(ingest, content):
    kb = ingest({"g.graphml": GRAPHML.format(content)})
    assert (kb["triples"], kb["problems"]) == (BORN[:1], [])


def test_graphml_relation_attribute_can_be_set(ingest):
    content = """<graph><node id="A"><desc>a poet</desc></node><node id="B"/>
    <edge source="A" target="B"><data key="verb">knows</data></edge></graph>"""
    files = {"g.graphml": GRAPHML.format(content)}
    with pytest.raises(InputError, match=r"columns\.relation to one of .*: verb"):
        ingest(files)
    kb = ingest(files, "[columns]\nrelation = 'verb'")
    assert (kb["triples"], kb["entity_descriptions"]) == (["A|knows|B"], ["A|a poet"])
    cut_off = ingest({"g.graphml": files["g.graphml"][:-30]}, "[columns]\nrelation = 'verb'")
    assert cut_off["triples"] == kb["triples"]
    assert "cannot be read as GraphML" in cut_off["problems"][0]


def test_turtle_with_relative_iris(ingest):
    kb = ingest({"g.ttl": "@prefix : <#> . :Ada_Byron <born_in> <places/London> ."})
    assert (kb["triples"], kb["problems"]) == (BORN[:1], [])


def test_tsv_without_quoting(ingest):
    names = ['"Sticky" platelets', '"Unclosed', "plain", 'size 5"']
    nodes = "".join(f"X:{index}\t{name}\tthing\n" for index, name in enumerate(names))
    nodes += 'X:9\t"quoted\nby Excel"\tthing\n'
    edges = "subject\tpredicate\tobject\nX:0\tr\tX:1\n"
    kb = ingest({"a_nodes.tsv": "id\tname\tcategory\n" + nodes, "a_edges.tsv": edges})
    assert (kb["aliases"], kb["problems"]) == (sorted([*names, "quoted\nby Excel"]), [])


@pytest.mark.parametrize("title", ["Births\n", "Births, as of May\n\n", "# a, b, c\n", "2\n"])
def test_headerless_triples_under_a_title(ingest, title):
    kb = ingest({"triples.csv": title + TABBED.replace("\t", ",")})
    assert (kb["triples"], kb["problems"]) == (BORN, [])


def test_obo_escapes_namespace_and_qualifiers(ingest, tmp_path):
    stanzas = r"""format-version: 1.4
default-namespace: chemical

[Term]
id: X:1
name: 5\,6-di\Wol \{a\}\! ! a comment
relationship: has_part X:2 {cardinality="0"}
relationship: has_part X:3 {cardinality="10"}
is_a: X:2 {gci_relation="part_of", gci_filler="X:3"}

[Term]
id: X:2
name: ring
namespace: part

[Term]
id: X:3
name: atom
"""
    kb = ingest({"o.obo": stanzas})
    assert kb["triples"] == ["5,6-di ol {a}!|has_part|atom"]
    assert kb["negatives"] == ["X:1|has_part|X:2"]
    rows = read_obo(tmp_path / "kb/o.obo", GraphSettings())
    types = [row.cells[2] for row in rows if row.kind == "entities"]
    assert types == ["chemical", "part", "chemical"]


def test_no_break_space_does_not_split_an_entity(ingest):
    kb = ingest({"triples.tsv": TABBED + "Ada\xa0Byron\tknows\tMary Lee\n"})
    assert kb["triples"] == sorted([*BORN, "Ada Byron|knows|Mary Lee"])


@pytest.mark.parametrize(
    "row_format",
    [
        "{head},{tail},born_in",
        "born_in,{head},{tail}",
        "{head},born_in,{tail},0.9",
        "{index},{head},born_in,{tail}",
        "{index},{head},born_in,{tail},checked",
    ],
)
def test_headerless_triples_in_other_layouts(ingest, caplog, row_format):
    pairs = enumerate([("Ada Byron", "London"), ("Mary Lee", "Paris")], start=1)
    rows = (row_format.format(index=index, head=head, tail=tail) for index, (head, tail) in pairs)
    kb = ingest({"triples.csv": "\n".join(rows) + "\n"})
    assert (kb["triples"], kb["problems"]) == (BORN, [])
    assert "head 'Ada Byron', relation 'born_in', tail 'London'" in caplog.text


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("P1,born,C1\nP2,born,C2\n", ["P1|born|C1", "P2|born|C2"]),
        ("A,likes,B\nA,knows,C\nA,sees,D\n", ["A|knows|C", "A|likes|B", "A|sees|D"]),
        ("A,sees,B,x\nC,sees,D,\nE,sees,F,y\n", ["A|sees|B", "C|sees|D", "E|sees|F"]),
    ],
)
def test_headerless_triples_with_plain_relation_names(ingest, content, expected):
    assert ingest({"triples.csv": content})["triples"] == expected


@pytest.mark.parametrize(
    "content", ["A,born_in,B,1\nA,born_in,C,-1\n", "who,how,where,score\nA,born_in,B,0.5\n"]
)
def test_ambiguous_wide_table_is_refused(ingest, content):
    with pytest.raises(InputError, match="no column is named head"):
        ingest({"triples.csv": content})


def test_code_fences_are_no_rows(ingest):
    triples = f"```tsv\n{TABBED}```\n"
    kb = ingest({"triples.tsv": triples, "relations.csv": "```csv\nid,name\nborn_in,born_in\n```"})
    assert (kb["triples"], kb["templates"], kb["problems"]) == (BORN, ["born_in|NULL"], [])


def test_json_array_in_a_json_lines_file(ingest):
    rows = [{"head": "Ada Byron", "relation": "born_in", "tail": "London"}]
    kb = ingest({"triples.jsonl": json.dumps(rows, indent=2)})
    assert (kb["triples"], kb["problems"]) == (BORN[:1], [])


@pytest.mark.parametrize("tag", ["en_GB", " en ", "EN.", "\uff45\uff4e"])
def test_malformed_language_tag_keeps_its_label(ingest, tag):
    labels = [{"@value": "Adele", "@language": "de_DE"}, {"@value": "Ada Byron", "@language": tag}]
    node = {
        "@id": "http://x.org/1",
        "http://www.w3.org/2000/01/rdf-schema#label": labels,
        "http://x.org/born_in": {"@id": "http://x.org/London"},
    }
    kb = ingest({"g.jsonld": json.dumps(node)})
    assert kb["aliases"] == ["Ada Byron", "London"]
