"""Values that a KB stores in a typed format, or spells in its source's own way."""

import io
from decimal import Decimal

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.formats.kb.test_kb_kinds import PREFIXES, ingest
from tests.helpers import format_json_lines

__all__ = ["ingest"]

GERMAN = "[passages]\nlanguage = 'de'"
WIKIDATA = "http://www.wikidata.org/entity/"


def make_parquet(tails):
    heads = [f"E{index}" for index in range(len(tails))]
    table = pa.table({"head": heads, "relation": ["r"] * len(tails), "tail": tails})
    pq.write_table(table, buffer := io.BytesIO())
    return buffer.getvalue()


def get_tails(kb):
    assert kb["problems"] == []
    return [triple.rpartition("|")[2] for triple in kb["triples"]]


@pytest.mark.parametrize(
    "tails",
    [
        pa.array([118.691, 5.0]),
        pa.array([118.691, 5.0], pa.float32()),
        pa.array([Decimal("118.691"), Decimal("5.000")]),
    ],
    ids=["float64", "float32", "decimal"],
)
def test_typed_numbers_ignore_the_decimal_mark(ingest, tails):
    assert get_tails(ingest({"triples.parquet": make_parquet(tails)}, GERMAN)) == ["118.691", "5"]


def test_number_cell_and_text_cell_of_a_workbook_differ(ingest):
    table = pd.DataFrame({"head": ["A", "B"], "relation": "r", "tail": [118.691, "118.691"]})
    table.to_excel(buffer := io.BytesIO(), index=False)
    assert get_tails(ingest({"triples.xlsx": buffer.getvalue()}, GERMAN)) == ["118.691", "118,691"]


def test_json_number_and_json_string_differ(ingest):
    lines = format_json_lines(
        {"head": "A", "relation": "r", "tail": 118.691},
        {"head": "B", "relation": "r", "tail": "118.691"},
    )
    assert get_tails(ingest({"triples.jsonl": lines}, GERMAN)) == ["118.691", "118,691"]


def test_typed_number_may_be_an_entity_id(ingest):
    entities = "id,name\nE0,A\nE1,B\nE2,C\n250.01,diabetes\n401.9,hypertension\n"
    kb = ingest({"entities.csv": entities, "triples.parquet": make_parquet([250.01, 401.9, 9.9])})
    assert kb["triples"] == ["A|r|diabetes", "B|r|hypertension"]
    assert kb["problems"] == ['triples.parquet: no entity has the id "9.9"']


def test_bc_dates_of_duckdb(ingest, tmp_path):
    with duckdb.connect(tmp_path / "source.duckdb") as connection:
        connection.execute(
            "CREATE TABLE triples AS SELECT 'A' head, 'r' relation, DATE '0044-03-15 (BC)' tail"
        )
    kb = ingest({"kb.duckdb": (tmp_path / "source.duckdb").read_bytes()})
    assert get_tails(kb) == ["15 March 44 BC"]


def test_years_beside_wikidata_ids(ingest):
    triples = "head,relation,tail\nQ7186,born,1867\n"
    kb = ingest({"entities.csv": "id,name\nQ7186,Marie Curie\n", "triples.csv": triples})
    assert get_tails(kb) == ["1867"]


def test_wikidata_query_result(ingest):
    unknown = "http://www.wikidata.org/.well-known/genid/0a1b"
    rows = (
        "item,itemLabel,born,father,fatherLabel,mass\n"
        f"{WIKIDATA}Q1,A,1815-01-01T00:00:00Z,{unknown},{unknown},118.691\n"
        f"{WIKIDATA}Q2,B,1788-01-22T00:00:00Z,{WIKIDATA}Q1,A,\n"
    )
    kb = ingest({"query.csv": rows}, GERMAN)
    assert kb["triples"] == [
        "A|born|1815",
        "A|mass|118.691",
        "B|born|22 January 1788",
        "B|father|A",
    ]
    assert (kb["aliases"], kb["problems"]) == (["A", "B"], [])


def test_wikibase_value_nodes(ingest):
    times = [
        ("1616-05-03", 11, "Q1985786"),
        ("1801-01-01", 7, "Q1985727"),
        ("1901-01-01", 11, "Q1985727"),
        ("-0043-03-13", 11, "Q1985786"),
        ("-0499-01-01", 9, "Q1985786"),
        ("2000-01-01", 6, "Q1985727"),
    ]
    graph = PREFIXES + "@prefix psv: <http://www.wikidata.org/prop/statement/value/> ."
    for index, (date, precision, calendar) in enumerate(times):
        literal = f'"{date}T00:00:00Z"^^xsd:dateTime'
        graph += f"""wd:Q1 wdt:P{index} {literal}; p:P{index} st:{index} .
        st:{index} ps:P{index} {literal}; psv:P{index} [
            wb:timeValue {literal}; wb:timePrecision {precision}; wb:timeCalendarModel wd:{calendar}
        ] ."""
    graph += """wd:Q1 rdfs:label "A"; wdt:P9 1.70; p:P9 st:9 .
        st:9 ps:P9 1.70; psv:P9 [ wb:quantityAmount 1.70; wb:quantityUnit wd:Q11573 ] ."""
    assert get_tails(ingest({"g.ttl": graph})) == [
        *("23 April 1616", "19th century", "1 January 1901", "15 March 44 BC", "500 BC", "1.7 m")
    ]


def test_serial_numbers_need_a_declared_type(ingest):
    files = {"triples.csv": "head,relation,tail\nA,birthDate,30756\nA,population,30756\n"}
    kb = ingest(files)
    assert kb["triples"] == ["A|population|30,756"]
    assert "set its relation's tail_types" in kb["problems"][0]
    kb = ingest(files | {"relations.csv": "id,tail_types\nbirthDate,date\n"})
    assert get_tails(kb) == ["15 March 1984", "30,756"]


def test_id_written_as_a_float_is_reported(ingest):
    triples = "head,relation,tail\n1,knows,2\n1,likes,2.0\n"
    kb = ingest({"entities.csv": "id,name\n1,A\n2,B\n", "triples.csv": triples})
    assert kb["problems"] == ['triples.csv: no entity has the id "2.0"']
