"""Bare numbers in a column of dates: years, YYYYMMDD dates, or spreadsheet serial numbers."""

import datetime
from contextlib import suppress
from decimal import Decimal

from factmill.values.value import Value

# The 1900 date system. It counts a 29 February 1900, so this epoch holds from serial number 61.
SERIAL_EPOCH = datetime.date(1899, 12, 30)
FIRST_REGULAR_SERIAL = 61
UNAMBIGUOUS_SERIALS = range(10_000, 73_051)  # Too long for a year; 1927 to 2099.
MAX_PLAUSIBLE_YEAR = 2499
COMPACT_DATES = range(1000_01_01, 9999_12_32)


def parse_numeric_dates(numbers: dict[str, Decimal]) -> dict[str, Value | str]:
    """Map each cell of `numbers` to its date, or to an error message."""
    has_serials = any(int(number) in UNAMBIGUOUS_SERIALS for number in numbers.values())
    return {cell: _parse_number(number, has_serials) for cell, number in numbers.items()}


def is_likely_serial(value: Value) -> bool:
    is_integer = value.kind == "number" and value.lexical.isdecimal()
    return is_integer and MAX_PLAUSIBLE_YEAR < int(value.lexical) < UNAMBIGUOUS_SERIALS.stop


def _parse_number(number: Decimal, has_serials: bool) -> Value | str:
    integer = int(number)
    with suppress(ValueError):
        if number == integer and integer in COMPACT_DATES:
            month, day = divmod(integer % 10_000, 100)
            return Value.from_date(integer // 10_000, month or None, day or None)
        if has_serials and MAX_PLAUSIBLE_YEAR < integer < UNAMBIGUOUS_SERIALS.stop:
            return _convert_serial(integer)
        may_be_serial = has_serials or integer > MAX_PLAUSIBLE_YEAR
        if may_be_serial and 0 < integer < UNAMBIGUOUS_SERIALS.start:
            return (
                f"is a year, or a spreadsheet's serial number for {_convert_serial(integer).name}; "
                f"format the cell as a date, or write the year as AD {integer}"
            )
        if number == integer != 0:
            return Value.from_date(integer + (integer < 0))
    return "is a number, but its relation holds dates"


def _convert_serial(serial: int) -> Value:
    date = SERIAL_EPOCH + datetime.timedelta(serial + (serial < FIRST_REGULAR_SERIAL))
    return Value.from_date(date.year, date.month, date.day)
