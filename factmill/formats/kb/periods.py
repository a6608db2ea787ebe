"""The start and end dates that a KB gives its triples."""

import re
from collections.abc import Iterator

from factmill.formats.kb.literals import parse_typed_literal
from factmill.formats.kb.tails import PADDED_DATE
from factmill.formats.records import FormatError
from factmill.values import Value
from factmill.values.cells import parse_column
from factmill.values.value import XSD

# Wikidata's qualifiers.
START_TIME, END_TIME = "P580", "P582"
# Sentinel values for an open or unknown bound.
OPEN_BOUND = re.compile(
    r"|-|\?|now|present|current|ongoing|unknown|none|null|nat|nan|n/?a|-?infinity|(?:9999|0001)-.*",
    re.IGNORECASE,
)


def parse_bound(cell: str, date_order: str) -> Value | None:
    if OPEN_BOUND.fullmatch(cell):
        return None
    if PADDED_DATE.fullmatch(cell):
        return parse_typed_literal(cell, f"{XSD}dateTime", padded=True)
    value = parse_column([cell], "en", date_order, "date").get(cell, "is no date")
    if isinstance(value, str) or value.precision in (None, "day of the year"):
        reason = value if isinstance(value, str) else "is no date with a year"
        raise FormatError(f"its start or end {cell[:80]!r} {reason}")
    return value


def build_period(
    triple: list[str], start: Value | None, end: Value | None, *, is_ended: bool | None = None
) -> Iterator[tuple[str, list[str]]]:
    """Yield the record unless it is empty. If `is_ended` is None, it is derived from `end`."""
    if start or end or is_ended:
        dates = [value.lexical if value else "" for value in (start, end)]
        ended = "" if is_ended is None else str(is_ended).lower()
        yield "period", [*triple[:3], triple[-1], *dates, ended]
