"""Readers for records with named fields: CSV, spreadsheets, Parquet, JSON and JSON Lines."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from factmill.formats.columns import ColumnSpec
from factmill.formats.files import OPENERS, read_bytes, split_file_name, translate_parse_errors
from factmill.formats.grids import read_csv, read_sheet
from factmill.formats.json_lines import DECODER, is_json_array, read_json_lines
from factmill.formats.records import Fields, FormatError, InvalidRecord
from factmill.formats.text import convert_to_text, decode_file

Reader = Callable[[Path, ColumnSpec], Iterable[Fields | InvalidRecord]]


def read_fields(
    path: Path, required: Sequence[str], selected: Sequence[str]
) -> Iterable[Fields | InvalidRecord]:
    """`selected` includes `required`, and starts with the key column."""
    return READERS[split_file_name(path)[1]](path, ColumnSpec(required, selected))


def require_cells(names: Sequence[str], cells: Sequence[str]) -> None:
    """Raise FormatError if one of the leading `cells`, which `names` labels, is empty."""
    if not all(cells[: len(names)]):
        empty = [name for name, cell in zip(names, cells, strict=False) if not cell]
        raise FormatError(f"it has no {' and no '.join(empty)}")


def format_cell(name: str, value: object) -> str:
    """Return `value` as text. The items of a list are joined by |."""
    items = value if isinstance(value, list) else [value]
    return "|".join([(convert_to_text(name, item) or "").strip() for item in items])


def read_arrow(
    names: Sequence[str], batches: Iterable[Any], columns: ColumnSpec
) -> Iterator[Fields]:
    """Yield the rows of the Arrow record `batches`, whose column names are `names`."""
    used = index_used_columns(names, columns)
    yield from convert_to_fields(
        dict(zip(used.values(), row, strict=True))
        for batch in batches
        for row in zip(*(_convert_column(batch.column(index)) for index in used), strict=True)
    )


def _convert_column(column: pa.Array) -> list[Any]:
    """A float32 keeps its shortest decimal form. A date becomes ISO 8601, as Python has no BC."""
    if pa.types.is_float32(column.type):
        column = column.cast(pa.string()).cast(pa.float64())
    elif pa.types.is_date(column.type):
        column = column.cast(pa.string())
    cells: list[Any] = column.to_pylist()
    return cells


def index_used_columns(names: Sequence[str], columns: ColumnSpec) -> dict[int, str]:
    """Map the index of each column that is read to its normalized name."""
    header = columns.parse_header(names)
    columns.validate_header(None, header)
    used = columns.list_used_columns(header)
    return {index: name for index, name in enumerate(header) if name in used}


def convert_to_fields(rows: Iterable[dict[str, Any]]) -> Iterator[Fields]:
    """Yield the non-empty `rows`, numbered from 1."""
    for line, row in enumerate(rows, start=1):
        if any(value not in (None, "") for value in row.values()):
            yield Fields(line, row)


def _read_parquet(path: Path, columns: ColumnSpec) -> Iterator[Fields]:
    from pyarrow.parquet import ParquetFile

    is_compressed = path.suffix.lower() in OPENERS
    with (
        io.BytesIO(read_bytes(path)) if is_compressed else path.open("rb") as file,
        translate_parse_errors("Parquet"),
    ):
        table = ParquetFile(file)
        yield from read_arrow(table.schema_arrow.names, table.iter_batches(1000), columns)


def read_json_fields(
    path: Path, columns: ColumnSpec, start: int = 0
) -> Iterator[Fields | InvalidRecord]:
    if is_json_array(path):
        return read_json_objects(path, columns)
    return read_json_lines(path, partial(_build_fields, columns), start)


def read_json_objects(path: Path, columns: ColumnSpec) -> Iterator[Fields | InvalidRecord]:
    """Read an array of objects, one object, or an object that wraps one such array."""
    source = decode_file(path).strip()
    try:
        value, end = DECODER.raw_decode(source)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"it is not valid JSON ({str(error).partition(' (char')[0]})") from None
    if end < len(source):  # pandas and Spark write JSON Lines as .json.
        yield from read_json_lines(path, partial(_build_fields, columns))
        return
    if isinstance(value, dict) and columns.list_missing_columns(columns.parse_header(value)):
        arrays = [v for v in value.values() if isinstance(v, list) and v and type(v[0]) is dict]
        value = arrays[0] if len(arrays) == 1 else value
    for number, item in enumerate(value if isinstance(value, list) else [value], start=1):
        if isinstance(item, dict):
            yield _build_fields(columns, number, item)
        else:
            yield InvalidRecord(number, None, ascii(item), "it is not a JSON object")


def _build_fields(columns: ColumnSpec, line: int, record: dict[str, Any]) -> Fields:
    return Fields(line, dict(zip(columns.parse_header(record), record.values(), strict=True)))


READERS: dict[str, Reader] = {
    ".csv": read_csv,
    ".tsv": read_csv,
    ".xlsx": read_sheet,
    ".parquet": _read_parquet,
    ".jsonl": read_json_fields,
    ".ndjson": read_json_fields,
}
