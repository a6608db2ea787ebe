"""Detecting the KB's relations that hold dates or numbers, and parsing their tails."""

import re
from collections.abc import Collection
from typing import NamedTuple

from factmill.settings import Settings
from factmill.sql.store import Store
from factmill.values import Value
from factmill.values.amounts import YEARS
from factmill.values.cells import parse_column
from factmill.values.years import is_likely_serial

# Where entities are numbered, a tail such as 1040 may be a mistyped id. Whole numbers are then
# values only if nearly none of them is an id, and there are too many to be typing errors.
MIN_UNLISTED_FRACTION = 0.9
MIN_UNLISTED_COUNT = 5
WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
DATE_WORDS = {"date", "dob", "birthdate", "birthday", "born", "died", "founded", "since", "on"}
AMBIGUOUS_SERIAL = (
    "is a number, or a spreadsheet's serial number for a date; set its relation's tail_types to "
    "date or number"
)
LONGEST_NUMBERED_ID = r"""
    SELECT max(length(id)) FILTER (regexp_full_match(id, '\d+')) FROM listed_ids
    HAVING 10 * count(*) FILTER (regexp_full_match(id, '\d+')) >= count(*)
"""


class Tail(NamedTuple):
    cell: str
    n: int
    is_entity: bool
    is_value_id: bool


def read_values(store: Store, settings: Settings) -> None:
    """Make `value_cells` from `kb_records`."""
    store.run("ingest/value_tails")
    id_digits = store.fetch_value(LONGEST_NUMBERED_ID)
    for relation, declared_kind, raw_tails in store.query("FROM value_tails").fetchall():
        tails = [Tail(**tail) for tail in raw_tails]
        parsed = parse_column(
            [tail.cell for tail in tails],
            settings.passages.language,
            settings.columns.date_order,
            declared_kind or "",
        )
        if not declared_kind and _is_likely_serial_column(relation, parsed.values()):
            parsed = dict.fromkeys(parsed, AMBIGUOUS_SERIAL)
        if not (declared_kind or _has_value_tails(tails, set(parsed), id_digits)):
            tails = [tail for tail in tails if tail.is_value_id]
        rows = [
            _build_row(
                relation, tail.cell, parsed.get(tail.cell, "is no date, number or entity's id")
            )
            for tail in tails
            if tail.cell in parsed or not tail.is_entity
        ]
        store.insert("value_cells", rows)


def _is_likely_serial_column(relation: str, values: Collection[Value | str]) -> bool:
    """Whether `relation` has a date word in its name and all `values` are serial numbers."""
    words = {word.lower() for word in WORD.findall(relation)}
    return not DATE_WORDS.isdisjoint(words) and all(
        isinstance(value, Value) and is_likely_serial(value) for value in values
    )


def _has_value_tails(tails: list[Tail], parsed_cells: set[str], id_digits: int | None) -> bool:
    """At least half of the tails are values and no entity's id, and fewer than that are ids."""
    values = [tail for tail in tails if tail.cell in parsed_cells and not tail.is_entity]
    if id_digits and _is_likely_id_column([t for t in tails if t.cell.isdecimal()], id_digits):
        values = [tail for tail in values if not tail.cell.isdecimal()]
    value_count = _count_triples(values)
    entity_count = _count_triples([tail for tail in tails if tail.is_entity])
    return value_count > entity_count and 2 * value_count >= _count_triples(tails)


def _is_likely_id_column(numbers: list[Tail], id_digits: int) -> bool:
    unlisted = [tail for tail in numbers if not tail.is_entity]
    are_years = id_digits < 4 and all(int(tail.cell[:5]) in YEARS for tail in unlisted)
    is_enough = are_years or len(unlisted) >= MIN_UNLISTED_COUNT
    min_count = MIN_UNLISTED_FRACTION * _count_triples(numbers)
    return not is_enough or _count_triples(unlisted) < min_count


def _count_triples(tails: list[Tail]) -> int:
    return sum(tail.n for tail in tails)


def _build_row(relation: str, cell: str, value: Value | str) -> tuple[str | None, ...]:
    if isinstance(value, str):
        return relation, cell, None, None, None, f'"{cell[:80]}" {value}'
    return relation, cell, value.id, value.name, value.kind, None
