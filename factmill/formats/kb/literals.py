"""The typed literals of RDF as values."""

import re

from factmill.formats.kb.vocabularies import QUANTITY_DATATYPE
from factmill.values import Value, parse_value
from factmill.values.ucum import get_unit_symbol
from factmill.values.value import EDTF, XSD

DATES = {"date", "dateTime", "dateTimeStamp", "gYear", "gYearMonth"}
NUMBER = re.compile(r"decimal|double|float|(?:unsigned)?(?:int|long|short|byte)|\w*integer", re.I)
DATE = re.compile(r"([+-]?\d{3,})(?:-(\d\d)(?![:\d]))?(?:-(\d\d)(?![:\d]))?")


def parse_typed_literal(text: str, datatype: str, *, padded: bool = False) -> Value | None:
    """Return None for text, and for a literal that is invalid for its datatype.

    A `padded` date has 01 for a month or a day that is not known, so no such 01 is trusted.
    """
    name, text = datatype.removeprefix(XSD), text.strip()
    try:
        if name in DATES and (match := DATE.match(text)):
            parts = [int(part) for part in match.groups() if part]
            del parts[{"gYear": 1, "gYearMonth": 2}.get(name, 3) :]
            while padded and len(parts) > 1 and parts[-1] <= 1:
                parts.pop()
            return Value.from_date(*parts)
        if name == "gMonthDay" or datatype == EDTF:
            return Value.from_lexical_date(text)
        if NUMBER.fullmatch(name):
            return Value.from_amount(text)
        if name == datatype:
            return _parse_quantity(text, datatype)
    except ValueError:
        pass
    return None


def _parse_quantity(text: str, datatype: str) -> Value | None:
    """The unit is in the text, or is the datatype, as DBpedia's squareKilometre."""
    if QUANTITY_DATATYPE.fullmatch(datatype):
        number, _, code = text.partition(" ")
        return Value.from_id(Value.from_amount(number, get_unit_symbol(code.strip())).id)
    if not datatype.startswith("http://dbpedia.org/datatype/"):
        return None
    unit = re.sub("(?=[A-Z])", " ", datatype.rpartition("/")[2]).lower()
    return parse_value(f"{Value.from_amount(text).lexical} {unit}")
