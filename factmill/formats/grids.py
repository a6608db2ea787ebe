"""Readers for CSV files and spreadsheets, with header detection."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from factmill.formats.columns import SYNONYMS, ColumnSpec, normalize_column_name
from factmill.formats.files import MAX_BYTES
from factmill.formats.records import Fields, InvalidRecord
from factmill.formats.text import decode_file, unquote_cell, validate_text
from factmill.formats.workbooks import Workbook

SEPARATORS = "\t,;|"
LINE_ENDINGS = ("\n", "\r")
HEADER_SEARCH_LINES = 50
MAX_HEADER_CHARACTERS = 10_000
EMPTY_OR_FENCE = re.compile(r"(?:`{3,}\w*)?")


# One cell can be a whole document.
csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))


def read_csv(path: Path, columns: ColumnSpec) -> Iterator[Fields | InvalidRecord]:
    lines = io.StringIO(decode_file(path), newline="").readlines()
    if not any(line.strip() for line in lines):
        return
    validate_text(lines[0])  # In later lines, a NUL invalidates only its row.
    # A "sep=" line or a title may precede the header, so each separator is tried on several lines.
    sample = [line[:MAX_HEADER_CHARACTERS] for line in lines[:HEADER_SEARCH_LINES]]
    views = {
        separator: [
            next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            for line in sample
        ]
        for separator in SEPARATORS
    }
    separator, header_line, header = _find_header(views, columns)
    for line, last_line, row in _split_rows(lines, header_line, separator, len(header)):
        if isinstance(row, csv.Error):
            detail = f", so lines {line} to {last_line} were not read" if last_line > line else ""
            reason = f"its quotation marks are unbalanced ({row}){detail}"
            yield InvalidRecord(line, None, lines[line - 1].strip(), reason)
            continue
        may_be_truncated = not lines[last_line - 1].endswith(LINE_ENDINGS)
        fields = Fields(line, _map_cells(header, row), may_be_truncated)
        if len(row) > len(header) and any(map(str.strip, row[len(header) :])):
            reason = f"it has more cells than the header; quote a cell that holds {separator!r}"
            yield fields.mark_invalid(columns.list_used_columns(header)[0], reason)
        elif _is_record(row, header, columns):
            yield fields


def _split_rows(
    lines: list[str], start: int, separator: str, column_count: int
) -> Iterator[tuple[int, int, list[str] | csv.Error]]:
    """Yield each row after line `start`: its first and last line, and its cells or its error."""
    padded = f"{separator} " in lines[max(start - 1, 0)]
    while start < len(lines):
        remaining = map(lines.__getitem__, range(offset := start, len(lines)))
        reader = csv.reader(remaining, delimiter=separator, skipinitialspace=padded, strict=True)
        while start < len(lines):
            row: list[str] | csv.Error
            try:
                row = next(reader)
            except csv.Error as error:
                row = error
            end = offset + reader.line_num
            is_suspect = isinstance(row, csv.Error) or end > start + 1
            if is_suspect and separator == "\t" and _is_unquoted(lines[start:end], column_count):
                start += 1
                yield start, start, list(map(unquote_cell, lines[start - 1].split("\t")))
                break
            yield start + 1, end, row
            start = end


def _is_unquoted(lines: list[str], column_count: int) -> bool:
    """Whether each of `lines` is a row, as in KGX, whose TSV files have no quoting."""
    has_tabs = all(0 < line.count("\t") < column_count for line in lines if line.strip())
    is_full_row = lines[0].count("\t") == column_count - 1 or len(lines) == 1
    return has_tabs and is_full_row and lines[0].endswith(LINE_ENDINGS)


def read_sheet(path: Path, columns: ColumnSpec, sheet: str | None = None) -> Iterator[Fields]:
    """With no `sheet`, the first one that has the header is read."""
    workbook = Workbook(path)
    sheet_names = [sheet] if sheet else workbook.sheet_names
    sheets = {name: workbook.read_rows(name) for name in sheet_names}
    views = {
        name: [rows.get(line, []) for line in range(1, HEADER_SEARCH_LINES + 1)]
        for name, rows in sheets.items()
        if rows
    }
    if not views:
        return
    name, header_line, header = _find_header(views, columns)
    for line, row in sheets[name].items():
        if line > header_line and _is_record(row[: len(header)], header, columns):
            yield Fields(line, _map_cells(header, row))


def _find_header[View](
    views: Mapping[View, list[list[Any]]], columns: ColumnSpec
) -> tuple[View, int, list[str]]:
    """Return the key in `views`, the line number and the column names of the header.

    A view is a table's first rows, by separator or by sheet. The header is the first row that
    names the most columns. For a headerless table, the line number is the title row count.
    """
    headers = {
        (view, line): columns.parse_header(cells)
        for view, rows in views.items()
        for line, cells in enumerate(rows, start=1)
    }

    def score_header(position: tuple[View, int]) -> tuple[int, int, bool, int]:
        names = set(header := headers[position])
        used_count = len(names.intersection(columns.list_used_columns(header)))
        return -len(columns.list_missing_columns(header)), used_count, len(names) > 1, -position[1]

    view, line = best = max(headers, key=score_header)
    if columns.list_missing_columns(headers[best]):
        for other, rows in views.items():
            if inferred := columns.infer_missing_header(rows):
                return other, *inferred
    columns.validate_header(line, headers[best])
    return view, line, headers[best]


def _map_cells(header: list[str], row: Sequence[object]) -> dict[str, Any]:
    return dict(zip_longest(header, row[: len(header)]))


def _is_record(row: Sequence[object], header: list[str], columns: ColumnSpec) -> bool:
    """False for an empty row, a code fence, or a header that concatenation has repeated."""
    first = str(row[0]) if row else ""
    starts_blank = not first.isalnum() and EMPTY_OR_FENCE.fullmatch(first.strip())
    if starts_blank and not any(str(cell).strip() for cell in row[1:]):
        return False
    first = normalize_column_name(first[:100])
    return header[0] not in (first, SYNONYMS.get(first)) or columns.parse_header(row) != header
