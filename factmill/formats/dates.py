"""Parsing the dates of documents."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta

from dateutil.parser import parse

from factmill.formats.records import FormatError
from factmill.values.years import SERIAL_EPOCH, UNAMBIGUOUS_SERIALS

SERIAL_NUMBER = re.compile(r"([0-9]{5})(?:\.[0-9]+)?")  # Optionally with a time fraction.


def read_date(text: str, order: str) -> date:
    """`order` resolves 01/02/2024: "dmy", "mdy", or "" to reject. A missing month or day is 1."""
    with suppress(ValueError):
        return datetime.fromisoformat(text).date()
    if (serial := SERIAL_NUMBER.fullmatch(text)) and int(serial[1]) in UNAMBIGUOUS_SERIALS:
        return SERIAL_EPOCH + timedelta(days=int(serial[1]))
    if re.match(r"\d{4}\D", text):
        order = "mdy"
    elif re.match(r"\d\d?\.\d\d?\.", text):
        order = order or "dmy"
    # Two different defaults show whether the year came from the text.
    try:
        day_first, month_first = (
            parse(text, dayfirst=is_day_first, default=datetime(year, 1, 1), ignoretz=True).date()
            for is_day_first, year in [(True, 2000), (False, 2004)]
        )
    except ValueError, OverflowError:
        raise FormatError(f"{text[:40]!r} is not a date; write it as 2024-01-31") from None
    if day_first.year != month_first.year:
        raise FormatError(f"the date {text[:40]!r} has no year")
    if day_first != month_first and not order:
        raise FormatError(
            f"{text!r} is {day_first} or {month_first}; set columns.date_order to dmy or mdy"
        )
    return day_first if order == "dmy" else month_first


def read_date_parts(*parts: str) -> date | None:
    """Parse a year, a month and a day. Return None if a part is missing, as in "2021 Mar"."""
    text = "-".join(part.strip() for part in parts)
    if re.fullmatch(r"\d{4}-\w+-\d\d?", text):
        with suppress(FormatError):
            return read_date(text, "")
    return None
