"""Inferring the columns of a table of triples that has no header."""

import logging
import re
from collections.abc import Sequence

from factmill.formats.columns import normalize_column_name

logger = logging.getLogger(__name__)

ROLES = ("head", "relation", "tail")
HEADER_WORDS = {*ROLES, "subject", "object"}
# A column of entities has at least this many distinct values for each relation.
MIN_ENTITIES_PER_RELATION = 3
# The shape of a relation's id, such as born_in, has part, birthPlace or wdt:P19.
RELATION_ID = re.compile(
    r"(?:^|[/:#])(?:P\d{1,4}|[a-z]{2,}(?:[A-Z][a-z]+)+)$"
    r"|(?i:[_ ](?:in|of|by|to|on|at|for|with|from)$|(?:^|[/:#])(?:has|is)[_ ])"
)
ENTITY_ID = re.compile(r"[:/]|\d\d|^Q\d")
BOOLEAN_COLUMNS = ({"1", "-1"}, {"1", "0"}, {"true", "false"})


def count_title_rows(rows: list[list[str]]) -> int:
    """Comments, rows of one cell, and short rows above an empty one, before the first triple."""
    title_count = 0
    for index, row in enumerate(rows):
        cell_count = sum(map(bool, row))
        is_comment = bool(row) and (row[0] == "#" or row[0].startswith("# "))
        if cell_count >= 3 and not is_comment:
            break
        if cell_count <= 1 or is_comment:
            title_count = index + 1
    return title_count


def infer_header(rows: list[list[str]], *, is_plain_text: bool) -> list[str] | None:
    """Return a header for non-empty `rows`, or None if they are ambiguous or are no triples."""
    width = max(index for index, cell in enumerate(rows[0], start=1) if cell)
    full_rows = [row[:width] for row in rows if len(row) >= width and not any(row[width:])]
    if width < len(ROLES) or HEADER_WORDS & set(map(normalize_column_name, rows[0])):
        return None
    columns = list(zip(*full_rows, strict=True))
    indexes = _order_three_columns(columns) if width == 3 else _select_three_columns(columns)
    if not indexes:
        return None
    first, *others = ([row[index] for index in indexes] for row in full_rows)
    others = list(filter(all, others))
    if not all(first) or 2 * (len(others) + 1) <= len(rows):
        return None
    if not (is_plain_text or _is_data_row(first, others)):
        return None
    logger.warning(
        "A table of triples has no header. Its first row is read as head %r, relation %r, tail %r. "
        "If that is wrong, add a header row.",
        *(cell[:80] for cell in first),
    )
    roles = dict(zip(indexes, ROLES, strict=True))
    return [roles.get(index, str(index + 1)) for index in range(width)]


def _order_three_columns(columns: Sequence[Sequence[str]]) -> list[int]:
    """Return the indexes of head, relation and tail. The head always precedes the tail."""
    first, middle, last = map(set, columns)
    if not _has_relation_ids(columns[1]):
        if _has_relation_ids(columns[2]) and len(last) <= len(middle):
            return [0, 2, 1]
        if _has_relation_ids(columns[0]) and len(first) <= len(middle):
            return [1, 0, 2]
        if 1 < len(last) <= len(middle) / MIN_ENTITIES_PER_RELATION:
            return [0, 2, 1]
    return [0, 1, 2]


def _select_three_columns(columns: Sequence[Sequence[str]]) -> list[int] | None:
    """Return the indexes of the only column of relations and of its two neighbours.

    None if another column is a boolean, since it may mark the triples that are false.
    """
    counts = [len(set(column)) for column in columns]
    inner = range(1, len(columns) - 1)
    candidates = [index for index in inner if _has_relation_ids(columns[index])] or [
        index
        for index in inner
        if counts[index] * MIN_ENTITIES_PER_RELATION <= min(counts[index - 1], counts[index + 1])
        and columns[index].count(columns[index][0]) > 1
    ]
    has_boolean = any(set(map(str.lower, column)) in BOOLEAN_COLUMNS for column in columns)
    if len(candidates) != 1 or has_boolean:
        return None
    return [candidates[0] + offset for offset in (-1, 0, 1)]


def _has_relation_ids(column: Sequence[str]) -> bool:
    return 2 * sum(bool(RELATION_ID.search(cell)) for cell in column) > len(column)


def _is_data_row(first: list[str], others: list[list[str]]) -> bool:
    """A header's cells share a naming style, and do not recur in the data rows."""
    recurs = not set(first).isdisjoint(cell for row in others for cell in row)
    styles = {(cell[0].isupper(), cell[0].isdigit()) for cell in first}
    return recurs or len(styles) > 1 or all(ENTITY_ID.search(cell) for cell in first[::2])
