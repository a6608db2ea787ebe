"""A Wikibase's times and quantities as values, from its JSON or from its RDF's value nodes."""

import calendar
import datetime
from collections.abc import Mapping
from typing import Any

from factmill.formats.kb.literals import DATE
from factmill.values import Value
from factmill.values.units import UNITS

WIKIDATA_UNITS = {unit.wikidata: symbol for symbol, unit in UNITS.items() if unit.wikidata}
# Wikidata's numbers for the precision of a time.
CENTURY, DECADE, YEAR, MONTH, DAY = range(7, 12)
JULIAN_CALENDAR = "/Q1985786"
DAYS_PER_400_YEARS = 146_097


def parse_datavalue(datavalue: dict[str, Any]) -> Value | None:
    """Return None for other value types, and for a precision coarser than a century."""
    content = datavalue.get("value", {})
    try:
        if datavalue.get("type") == "quantity":
            return _make_quantity(content["amount"], content.get("unit", "1"))
        if datavalue.get("type") == "time":
            return _make_time(*_split_time(content["time"]), content["precision"])
    except ValueError:
        pass
    return None


def parse_value_node(fields: Mapping[str, str]) -> Value | None:
    """`fields` holds the node's literals and IRIs by the local name of their predicate.

    RDF differs from JSON in two ways: it has a year 0, and it converts a Julian day to the
    Gregorian calendar. Both are undone, since texts give the date as it was recorded.
    """
    try:
        if "quantityAmount" in fields:
            return _make_quantity(fields["quantityAmount"], fields.get("quantityUnit", "1"))
        year, month, day = _split_time(fields["timeValue"])
        precision = int(fields["timePrecision"])
        if precision >= DAY and fields.get("timeCalendarModel", "").endswith(JULIAN_CALENDAR):
            year, month, day = convert_to_julian(year, month, day)
        return _make_time(year - (year < 1 and precision >= YEAR), month, day, precision)
    except ValueError, KeyError:
        return None


def convert_to_julian(year: int, month: int, day: int) -> tuple[int, int, int]:
    """The Julian date of a proleptic Gregorian one. Both have a year 0."""
    cycles, year_in_cycle = divmod(year - 1, 400)
    ordinal = datetime.date(year_in_cycle + 1, month, day).toordinal() + cycles * DAYS_PER_400_YEARS
    # Julian 1 January AD 1 has the ordinal -1, and every four years repeat those of 2001 to 2004.
    cycles, day_in_cycle = divmod(ordinal + 1, 4 * 365 + 1)
    date = datetime.date(2001, 1, 1) + datetime.timedelta(day_in_cycle)
    return 4 * cycles + date.year - 2000, date.month, date.day


def _make_quantity(amount: str, unit_iri: str) -> Value:
    unit = unit_iri.rpartition("/")[2]
    symbol = "" if unit in ("1", "Q199") else WIKIDATA_UNITS.get(unit, unit)
    return Value.from_id(Value.from_amount(amount, symbol).id)


def _split_time(text: str) -> tuple[int, int, int]:
    if not (match := DATE.match(text)):
        raise ValueError(f"{text!r} is not a time")
    return int(match[1]), int(match[2] or 0), int(match[3] or 0)


def _make_time(year: int, month: int, day: int, precision: int) -> Value | None:
    """Wikidata's JSON has no year 0, and writes the 19th century as any year from 1801 to 1900."""
    if precision >= YEAR:
        year += year < 0
        if (month, day) == (2, 29) and not calendar.isleap(year):
            day = 0  # A Julian leap day, such as that of 1700, has no ISO 8601 form.
        components = [month, day][: precision - YEAR]
        return Value.from_date(year, *filter(None, components if month else []))
    if precision == DECADE and year > 0:
        return Value.from_decade(year)
    return (
        Value.from_century((abs(year) + 99) // 100, bc=year < 0) if precision >= CENTURY else None
    )
