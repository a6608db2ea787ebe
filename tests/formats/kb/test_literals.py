import io

import pyoxigraph
import pytest

from factmill.formats.exports.facts import Target
from factmill.formats.exports.quickstatements import write_quickstatements
from factmill.formats.exports.rdf import write_n_triples
from factmill.formats.kb.literals import parse_typed_literal
from factmill.formats.kb.vocabularies import UCUM
from factmill.formats.kb.wikibase_values import convert_to_julian
from factmill.values import Value
from factmill.values.units import UNITS


@pytest.mark.parametrize(
    ("code", "symbol"),
    [("[ft_i]", "ft"), ("Cel", "°C"), ("m.s-1", "m/s"), ("{cells}", ""), ("umol/L", "umol/L")],
)
@pytest.mark.parametrize("datatype", [UCUM, "http://w3id.org/lindt/custom_datatypes#ucum"])
def test_ucum_literals(code, symbol, datatype):
    assert parse_typed_literal(f"1.5e1 {code}", datatype) == Value.from_amount(15, symbol)


@pytest.mark.parametrize(
    ("gregorian", "julian"),
    [
        ((1582, 10, 15), (1582, 10, 5)),
        ((1917, 11, 7), (1917, 10, 25)),
        ((1700, 3, 11), (1700, 2, 29)),
        ((250, 6, 1), (250, 6, 1)),
        ((-4713, 11, 24), (-4712, 1, 1)),
    ],
)
def test_convert_to_julian(gregorian, julian):
    assert convert_to_julian(*gregorian) == julian


def write_fact(writer, tail):
    fact = {"change": "add", "head": "Q1", "relation": "P1", "tail": tail.id, "sources": []}
    fact |= {"valid_from": None, "valid_to": None, "qualifiers": []}
    fact |= {"ended": False, "can_end": True}
    writer(
        [fact | {"fact_id": "f", "status": "accepted", "score": None}],
        out := io.StringIO(),
        Target(),
    )
    return out.getvalue()


def test_every_exported_unit_is_read_back():
    literals = {}
    for symbol in [*UNITS, "Q42"]:
        text = write_fact(write_n_triples, value := Value.from_amount(5, symbol))
        literal = next(pyoxigraph.parse(text, pyoxigraph.RdfFormat.N_TRIPLES)).object
        assert parse_typed_literal(literal.value, literal.datatype.value) == value
        literals[symbol] = literal.value, literal.datatype.value == UCUM
    assert [literals[symbol] for symbol in ("ft", "MB", "USD")] == [
        ("5 [ft_i]", True),
        ("5 MBy", True),
        ("5 USD", False),
    ]


@pytest.mark.parametrize(
    ("date", "suffix"), [((1582, 10, 4), "/11/J"), ((1582, 10, 15), "/11"), ((1066,), "/9/J")]
)
def test_quickstatements_marks_julian_dates(date, suffix):
    assert write_fact(write_quickstatements, Value.from_date(*date)).endswith(f"Z{suffix}\n")
