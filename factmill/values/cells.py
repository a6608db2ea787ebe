"""Parsing the values in a KB's cells. The column resolves a cell's ambiguities."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from decimal import Decimal
from functools import cache

from factmill.values.amounts import YEARS, AmountParser
from factmill.values.dates import DateParser
from factmill.values.value import Value, is_value
from factmill.values.vocabulary import load_vocabulary
from factmill.values.years import parse_numeric_dates

MAX_LENGTH = 80
MIN_YEAR_FRACTION = 0.8  # For a column of integers to be read as years.
# Prefixes that can be dropped without changing the value.
QUALIFIER_PREFIX = re.compile(
    r"(?:(?:the|in|on|about|around|approximately|approx\.?|circa|early|mid|late"
    r"|(?:spring|summer|autumn|fall|winter)(?: of)?|(?:mon|tues|wednes|thurs|fri|satur|sun)day ?,?"
    r"|(?:mon|tue|wed|thu|fri|sat|sun),)(?: ?- ?| )|ca?\. ?|~ ?)*",
    re.IGNORECASE,
)
TIME = re.compile(
    r"(?<=\d)(?:T|,? )\d\d?:\d\d[\d:.]* ?(?:[AP]M|Z|UTC|[+-]\d\d(?::?\d\d){0,2})?(?=(?: BC)?$)"
)
# As in ISO 8601, with 00 for a month or a day that is not known. PostgreSQL appends the era.
ISO = re.compile(r"(?:\+0*|(-)0*)?(\d{4})[-/](\d\d)(?:-(\d\d))?Z?( BC)?")
MONTH_AND_YEAR = re.compile(r"(\d\d?)/(\d{4})")
SHORT_YEAR = re.compile(r"\d\d?([-/.])(?:\d\d?|[^\W\d]{3,4})\1\d\d")
INTEGER = re.compile(r"-?\d+")
# pandas writes an integer column that has a missing cell as 1867.0. No digit group is this short.
INTEGER_CELL = re.compile(r"-?\d+(?:[.,]00?)?")


def parse_value(text: str, language: str = "en", date_order: str = "") -> Value | None:
    """Parse all of `text` as one value. Return None if it is invalid or ambiguous.

    >>> parse_value("the 1960s").id, parse_value("01/02/2024")
    ('value:date:196X', None)
    """
    candidates = _get_parser(language).parse_candidates(text, date_order)
    return candidates[0] if len(candidates) == 1 else None


def parse_column(
    cells: Collection[str], language: str, date_order: str = "", kind: str = ""
) -> dict[str, Value | str]:
    """Map each of `cells` that looks like a value to its value, or to an error message.

    The cells share one date order and one decimal mark. Integers are all years or all numbers,
    according to `kind`, which is inferred if it is empty.
    """
    parser = _get_parser(language)
    date_order = date_order or parser.infer_date_order(cells)
    mark = parser.infer_decimal_mark(cells)
    results: dict[str, Value | str] = {}
    for cell in cells:
        match parser.parse_candidates(cell, date_order, mark):
            case [value]:
                results[cell] = value
            case [day_first, month_first]:
                choices = f"{day_first.name} or {month_first.name}"
                results[cell] = f"is {choices}; set columns.date_order to dmy or mdy"
            case _ if SHORT_YEAR.fullmatch(_normalize_cell(cell)):
                results[cell] = "has a two-digit year; write the year in full"
    values = {cell: value for cell, value in results.items() if isinstance(value, Value)}
    integers = {
        c: v.convert_to_kind("number") for c, v in values.items() if INTEGER_CELL.fullmatch(c)
    }
    if (kind or _infer_integer_kind(integers, values)) != "date":
        return results | integers
    values |= integers
    numbers = {cell: Decimal(v.lexical) for cell, v in values.items() if v.kind == "number"}
    return results | parse_numeric_dates(numbers)


def _infer_integer_kind(integers: dict[str, Value], values: dict[str, Value]) -> str:
    numbers = [int(value.lexical) for value in integers.values()]
    others = Counter(v.kind == "date" for cell, v in values.items() if cell not in integers)
    if others[True] != others[False]:
        return "date" if others[True] > others[False] else "number"
    are_years = sum(number in YEARS for number in numbers) >= MIN_YEAR_FRACTION * len(numbers)
    return "date" if are_years and max(numbers, default=YEARS.stop) < YEARS.stop else "number"


def _normalize_cell(cell: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", cell[: 2 * MAX_LENGTH]).split())
    return TIME.sub("", QUALIFIER_PREFIX.sub("", text, count=1))


class _Parser:
    def __init__(self, language: str) -> None:
        vocabulary = load_vocabulary(language)
        self.dates, self.default_mark = DateParser(vocabulary), vocabulary.decimal_mark
        self.amounts = {mark: AmountParser(vocabulary, mark, in_cell=True) for mark in ".,"}

    def parse_candidates(self, cell: str, date_order: str, mark: str = "") -> list[Value]:
        if len(cell) > MAX_LENGTH:
            return []
        text = _normalize_cell(cell)
        with suppress(ValueError):
            if is_value(text):
                return [Value.from_id(text)]
            if iso := ISO.fullmatch(text):
                month, day = (int(part or 0) or None for part in iso.group(3, 4))
                year = int((iso[1] or "") + iso[2])
                return [Value.from_date(1 - year if iso[5] else year, month, day)]
            if month_match := MONTH_AND_YEAR.fullmatch(text):
                return [Value.from_date(int(month_match[2]), int(month_match[1]))]
        if not INTEGER.fullmatch(text):
            for match in self.dates.match_patterns(text, 0):
                is_whole = match.end() == len(text)
                if is_whole and (dates := self.dates.parse_candidates(match, date_order)):
                    return dates
        for amounts in (self.amounts[mark or self.default_mark], *self.amounts.values()):
            amount_match = amounts.pattern.fullmatch(text)
            if amount_match and (value := amounts.parse_match(amount_match)):
                return [value]
        return []

    def infer_date_order(self, cells: Collection[str]) -> str:
        """Return the day-month order that some of `cells` require, or ""."""
        numeric = [cell for cell in cells if re.match(r"\d\d?[-/.] ?\d\d?[-/.]", cell)]
        day_first = {cell for cell in numeric if self.parse_candidates(cell, "dmy")}
        month_first = {cell for cell in numeric if self.parse_candidates(cell, "mdy")}
        return "dmy" if day_first > month_first else "mdy" if month_first > day_first else ""

    def infer_decimal_mark(self, cells: Collection[str]) -> str:
        """Return the mark that parses the most `cells`. The language's default wins a tie."""
        marked = [_normalize_cell(cell) for cell in cells if "." in cell or "," in cell]
        return max(
            self.amounts,
            key=lambda mark: (
                sum(bool(self.amounts[mark].pattern.fullmatch(text)) for text in marked),
                mark == self.default_mark,
            ),
        )


_get_parser = cache(_Parser)
