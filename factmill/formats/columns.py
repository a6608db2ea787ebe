"""Matching a table's header to the columns that a reader requires."""

import re
from collections.abc import Iterable, Sequence

from factmill.formats.records import HeaderError

WORD_SEPARATOR = re.compile(r"[\s-]+")
SYNONYMS = {
    **dict.fromkeys(["head_id", "subject"], "head"),
    **dict.fromkeys(["relation_id", "predicate"], "relation"),
    **dict.fromkeys(["tail_id", "object"], "tail"),
    "entity_id": "id",
}


def normalize_column_name(cell: object) -> str:
    name = str(cell).strip().lstrip("\ufeff").casefold()
    return name if name.isalnum() else WORD_SEPARATOR.sub("_", name)


def normalize_header(cells: Iterable[object], selected: Sequence[str]) -> list[str]:
    """Normalize `cells`, and map a synonym to its `selected` column if that one is absent."""
    names = [normalize_column_name(cell) for cell in cells]
    absent = set(selected) - set(names)
    return [SYNONYMS[name] if SYNONYMS.get(name) in absent else name for name in names]


class ColumnSpec:
    """Columns that are matched by name. `KbColumns` extends the matching rules."""

    def __init__(self, required: Sequence[str], selected: Sequence[str]) -> None:
        """`selected` includes `required`, and starts with the key column."""
        self.required, self.selected = required, selected

    def parse_header(self, cells: Iterable[object]) -> list[str]:
        """Return the column names for the header row `cells`."""
        return normalize_header(cells, self.selected)

    def list_used_columns(self, header: Sequence[str]) -> list[str]:
        """Return the columns to read, with the key column first."""
        return list(self.selected)

    def list_missing_columns(self, header: Sequence[str]) -> list[str]:
        return [name for name in self.required if name not in header]

    def infer_missing_header(
        self, rows: Sequence[Sequence[object]]
    ) -> tuple[int, list[str]] | None:
        """Return the title row count and a header, if `rows` start a headerless table."""
        return None

    def validate_header(self, line: int | None, header: Sequence[str]) -> None:
        if missing := self.list_missing_columns(header):
            raise HeaderError(
                line,
                f"no column is named {' or '.join(missing)}. It needs {', '.join(self.required)}, "
                f"and has {', '.join(header)[:200]!r}{self.format_hint(missing)}",
            )
        if repeated := [name for name in self.list_used_columns(header) if header.count(name) > 1]:
            raise HeaderError(line, f"there are two columns named {repeated[0]}")

    def format_hint(self, missing: Sequence[str]) -> str:
        """Return a suffix for the error message about the `missing` columns."""
        return ""
