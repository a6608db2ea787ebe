import subprocess
import sys
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factmill.sql.connection import connect
from factmill.sql.session import Session
from factmill.values import (
    Value,
    define_value_macros,
    find_values,
    parse_value,
)
from factmill.values.cells import parse_column
from factmill.values.units import UNITS

YEARS = st.integers(-3000, 2099)
VALUES = st.one_of(
    st.builds(Value.from_date, YEARS),
    st.builds(Value.from_date, YEARS, st.integers(1, 12)),
    st.builds(Value.from_date, st.none() | YEARS, st.integers(1, 12), st.integers(1, 28)),
    st.builds(Value.from_decade, st.integers(100, 2099)),
    st.builds(Value.from_century, st.integers(1, 21), bc=st.booleans()),
    st.builds(
        Value.from_amount, st.decimals(-(10**9), 10**9, places=3), st.sampled_from(["", *UNITS])
    ),
)


def format_value(parsed):
    return parsed and f"{parsed.lexical} {parsed.unit}".strip()


@pytest.fixture(scope="module")
def session():
    with connect() as connection:
        define_value_macros(sql_session := Session(connection))
        yield sql_session


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        (
            "date:1867-11-07",
            "7 November 1867|November 7 , 1867|Nov. 7th, 1867|07-Nov-1867|1867/11/7",
        ),
        ("date:1867-11-07", "1867-11-07 00:00:00|+1867-11-07T00:00:00Z|7.11.1867|7 NOVEMBER 1867"),
        ("date:1867-11-07", "Thursday, November 7, 1867|the 7th of November, 1867|1867 Nov 7"),
        ("date:1867-11-27", "27/11/1867|11/27/1867 12:00 AM"),
        ("date:1867-11", "November 1867|1867-11|1867-11-00|11/1867|4\u20135 November 1867"),
        ("date:1867", "1867|c. 1867|the spring of 1867|AD 1867|value:date:1867"),
        ("date:-0043-03-15", "15 March 44 BC|March 15, 44 BCE|-0043-03-15"),
        ("date:186X", "1860s|the early 1860's"),
        ("date:18XX", "19th century|the nineteenth century|1800s|mid-19th - century"),
        ("date:--02-29", "29 February|Feb 29"),
        ("number:1200000", "1,200,000|1.2 million|1 200 000|1.200.000|1.2E+06|12,00,000"),
        ("number:-0.5", "-0.5|\u22120,5|-.50"),
        ("quantity:42 km", "42 km|\uff14\uff12 km|42km|42.0 kilometres|forty-two kilometers"),
        ("quantity:5000000 USD", "$5m|US$ 5 million|5,000,000 dollars"),
        ("quantity:6000000 USD", "$6MM|$6 mm|$6 Million|USD 6 mn|6M USD|6m dollars"),
        ("quantity:120000000 INR", "₹12 crore|Rs. 1,200 lakh|INR 12 Cr|12 crore rupees"),
    ],
)
def test_spellings_of_one_value(expected, spellings):
    for text in spellings.split("|"):
        assert parse_value(text) == Value.from_id(f"value:{expected}"), text


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Q42",
        "007",
        "the following year",
        "30 February 1900",
        "01/02/2024",
        "1.2.3",
        "17-volume",
        "1990-91",
        "1e99",
        "9" * 500,
        "value:date:1867-13",
        "May",
    ],
)
def test_invalid_text_parses_to_none(text):
    assert parse_value(text) is None


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        (
            "en",
            "( November 7 , 1867 \u2013 4 July 1934 )",
            {"November 7 , 1867": "1867-11-07", "4 July 1934": "1934-07-04"},
        ),
        (
            "en",
            "1867 \u2013 1934, 1950-1960 and 1990\u201391.",
            {
                "1867": "1867",
                "1934": "1934",
                "1950": "1950",
                "1960": "1960",
                "1990": "1990",
                "91": "1991",
            },
        ),
        (
            "en",
            "In the mid-1990s, a 19th-century mill",
            {"1990s": "199X", "19th-century": "18XX"},
        ),
        ("en", "the twentieth century and 44 BC", {"twentieth century": "19XX", "44 BC": "-0043"}),
        (
            "en",
            "1,200 km in 1500 m, at -5 °C",
            {"1,200 km": "1200 km", "1500 m": "1500 m", "-5 °C": "-5 °C"},
        ),
        ("en", "for $ 2.5 million, or 12 %", {"$ 2.5 million": "2500000 USD", "12 %": "12 %"}),
        (
            "en",
            "On May 5, 300 came, and 5 may go in 3 in all",
            {"May 5": "--05-05", "300": "300", "5": "5", "3": "3"},
        ),
        (
            "en",
            "$5-10m, 2 to 3 million",
            {"$5": "5000000 USD", "10m": "10000000 USD", "2": "2000000", "3 million": "3000000"},
        ),
        (
            "en",
            "a $5 T-shirt, 6 mm, from 500 to 2 million",
            {"$5": "5 USD", "6 mm": "6 mm", "500": "500", "2 million": "2000000"},
        ),
        ("en", "on 11\u201312 April 1964", {"11\u201312 April 1964": "1964-04"}),
        ("en", "It ended in March. 1990 was calm", {"1990": "1990"}),
        ("en", "One of her three sons, on 01/02/2024", {"three": "3", "01/02/2024": "2024"}),
        ("en", "IL-2, B52, 5HT, the 3rd, v1.2.3, at 12:30 [4]", {}),
        (
            "de",
            "am 7. November 1867, 1.200,5 Kilometer",
            {"7. November 1867": "1867-11-07", "1.200,5 Kilometer": "1200.5 km"},
        ),
        (
            "es",
            "el 7 de noviembre de 1867, en mayo de 1900",
            {"7 de noviembre de 1867": "1867-11-07", "mayo de 1900": "1900-05"},
        ),
        (
            "fr",
            "le 1er août 1914, 2 millions, 01/02/2024",
            {"1er août 1914": "1914-08-01", "2 millions": "2000000", "01/02/2024": "2024-02-01"},
        ),
        ("ru", "7 ноября 1867, 1 200 км", {"7 ноября 1867": "1867-11-07", "1 200 км": "1200 km"}),
        (
            "zh",
            "她于1867年11月7日出生1934年去世",
            {"1867年11月7日": "1867-11-07", "1934年": "1934"},
        ),
        ("ko", "1867년 11월 7일에", {"1867년 11월 7일": "1867-11-07"}),
        ("xx", "7 November 1867", {"7 November 1867": "1867-11-07"}),
    ],
)
def test_values_in_text(language, text, expected):
    assert {
        text[a:b]: format_value(parsed) for a, b, parsed in find_values(text, language)
    } == expected


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (["618", "1900", "6 June 1946"], ["date:0618", "date:1900", "date:1946-06-06"]),
        (["1867.0", "1901.0"], ["date:1867", "date:1901"]),
        (["1867.0", "1901.5"], ["number:1867", "number:1901.5"]),
        (["4558", "45292", "May 1867"], ["date:1912-06-23", "date:2024-01-01", "date:1867-05"]),
        (["18671107", "0044-03-15 12:00:00+00 BC"], ["date:1867-11-07", "date:-0043-03-15"]),
        (["1900", "52000"], ["number:1900", "number:52000"]),
        (["01/02/2024", "25/02/2024"], ["date:2024-02-01", "date:2024-02-25"]),
        (["01/02/2024", "02/25/2024"], ["date:2024-01-02", "date:2024-02-25"]),
        (["1,234", "1,5"], ["number:1.234", "number:1.5"]),
        (["1,234", "1.5"], ["number:1234", "number:1.5"]),
    ],
)
def test_column_resolves_ambiguous_cells(column, expected):
    parsed = parse_column(column, "en")
    assert [parsed[cell].id.removeprefix("value:") for cell in column] == expected


@pytest.mark.parametrize("column", [["4558"], ["1867", "45292"]])
def test_year_or_serial_number_is_reported(column):
    assert (
        "is a year, or a spreadsheet's serial" in parse_column(column, "en", kind="date")[column[0]]
    )


@given(VALUES)
def test_ids_and_names_round_trip(expected):
    assert Value.from_id(expected.id) == expected
    assert parse_value(expected.name) == expected


@given(
    st.lists(
        st.sampled_from([*"0123456789 ,.-/$\n²٣", "1990", "May", " km", " BC", "two", "century"])
    ),
    st.sampled_from(["en", "de", "zh"]),
)
def test_any_text_gives_ordered_spans_of_valid_values(parts, language):
    spans = find_values(text := "".join(parts), language)
    assert all(one.end <= other.start for one, other in pairwise(spans))
    assert all(Value.from_id(span.value.id) == span.value for span in spans)
    parse_column([text], language)


AGREEING = [
    ("1867", "7 November 1867"), ("1860s", "November 1867"), ("19th century", "1860s"),
    ("7 November", "1867-11-07"), ("5th century BC", "450 BC"), ("618", "AD 618"),
    ("26 miles", "42.195 km"), ("3 million", "3,012,345"), ("1.82", "1.82 m"), ("100 °C", "212 °F"),
]  # fmt: skip
DIFFERING = [
    ("1867", "1868"), ("6 November 1867", "7 November 1867"), ("44 BC", "AD 43"), ("42", "43"),
    ("120", "123"), ("5 km", "5 kg"), ("$5", "€5"), ("1,867", "May 1867"),
    ("3 million", "3,400,000"), ("7 November", "July 1911"),
]  # fmt: skip


@pytest.mark.parametrize(("pairs", "expected"), [(AGREEING, True), (DIFFERING, False)])
def test_values_agree_up_to_precision_and_unit(session, pairs, expected):
    ids = [[parse_value(text).id for text in pair] for pair in pairs]
    ids += [["ada", "ada"]] if expected else [["ada", "bob"], ["ada", "value:number:1"]]
    query = "SELECT values_agree(p[1], p[2]), values_agree(p[2], p[1]) FROM unnest($ids) AS t(p)"
    assert session.query(query, ids=ids).fetchall() == [(expected, expected)] * len(ids)


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("value:date:1868-02", ("date", "1868-02-01", "1868-02-29", "month", None, None)),
        ("value:date:1867-11-07", ("date", "1867-11-07", "1867-11-07", "day", None, None)),
        ("value:date:186X", ("date", "1860-01-01", "1869-12-31", "decade", None, None)),
        ("value:date:-04XX", ("date", "0500-01-01 (BC)", "0401-12-31 (BC)", "century", None, None)),
        ("value:date:--11-07", ("date", None, None, "day of the year", None, None)),
        ("value:quantity:-1.5 °C", ("quantity", None, None, None, -1.5, "°C")),
        ("london", (None,) * 6),
    ],
)
def test_typed_columns(session, key, expected):
    query = """SELECT value_kind(id), value_date_start(id)::VARCHAR, value_date_end(id)::VARCHAR,
        value_number(id), value_unit(id) FROM (SELECT $key AS id)"""
    (row,) = session.query(query, key=key).fetchall()
    precision = Value.from_id(key).precision if row[0] else None
    assert (*row[:3], precision, *row[3:]) == expected


def test_the_locale_data_is_not_loaded_on_import():
    code = "import sys, factmill.values; sys.exit('babel' in sys.modules)"
    assert subprocess.run([sys.executable, "-P", "-c", code], check=False).returncode == 0
