"""Readers for files in which each row or JSON object is a document."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from factmill.formats import tables
from factmill.formats.columns import ColumnSpec, normalize_column_name
from factmill.formats.dates import read_date
from factmill.formats.documents.blocks import strip_markup
from factmill.formats.documents.markup import remove_markup
from factmill.formats.documents.prose import validate_document_text
from factmill.formats.files import split_file_name
from factmill.formats.json_lines import is_json_array, is_line_start
from factmill.formats.records import Document, Fields, FormatError, HeaderError, InvalidRecord, Span
from factmill.formats.text import convert_to_text
from factmill.settings.inputs import ColumnSettings

READERS = tables.READERS | {".json": tables.read_json_objects}
MAX_SOURCE_LENGTH = 200


def read_rows(path: Path, name: str, columns: ColumnSettings) -> Iterator[Document | InvalidRecord]:
    return convert_to_documents(_read_records(path, _build_spec(columns)), name, columns)


def read_added_rows(
    path: Path, name: str, columns: ColumnSettings, start: int
) -> Iterator[Document | InvalidRecord] | None:
    """Return the documents after `start` bytes, or None if the file must be read whole."""
    is_json_lines = path.suffix.lower() in (".jsonl", ".ndjson") and not is_json_array(path)
    if not (is_json_lines and is_line_start(path, start)):
        return None
    records = tables.read_json_fields(path, _build_spec(columns), start)
    return convert_to_documents(records, name, columns)


def list_document_columns(columns: ColumnSettings) -> list[str]:
    names = [*map(normalize_column_name, (columns.id, columns.text, columns.title, columns.date))]
    source = {normalize_column_name(columns.source)} - {*names, ""}
    return [*names, "mentions", "sentence_starts", *source]


def convert_to_documents(
    records: Iterable[Fields | InvalidRecord], name: str | None, columns: ColumnSettings
) -> Iterator[Document | InvalidRecord]:
    """The default id is `name` and the line. With no `name`, a record needs its own id."""
    column_names = list_document_columns(columns)
    main_columns, source_column = column_names[:4], next(iter(column_names[6:]), None)
    for record in records:
        if isinstance(record, InvalidRecord):
            yield record
            continue
        try:
            doc_id, text, title, date = (
                convert_to_text(c, record.values.get(c)) for c in main_columns
            )
            if text is None:
                fields = ", ".join(record.values)[:200]
                raise FormatError(f'it has no "{main_columns[1]}" (columns.text); it has {fields}')
            if not (doc_id := (doc_id or "").strip()) and name is None:
                raise FormatError(f'it has no "{main_columns[0]}" (columns.id)')
            document = _build_document(record, doc_id or f"{name}:{record.line}", text)
        except FormatError as error:
            yield record.mark_invalid(main_columns[0], str(error))
            continue
        try:
            date = (date or "").strip()
            document_date = read_date(date, columns.date_order) if date else None
        except FormatError as error:
            document_date = None
            yield InvalidRecord(record.line, document.id, "", f"its date is ignored: {error}")
        source = _read_source(record.values.get(source_column)) if source_column else None
        title = remove_markup(title) if title else None
        yield document._replace(title=title, date=document_date, source=source)


def _read_source(value: object) -> str | None:
    """Return a short text `value`, or the name in a news API's object. Otherwise None."""
    with suppress(FormatError):
        name = convert_to_text("source", value.get("name") if isinstance(value, dict) else value)
        if name and len(name) <= MAX_SOURCE_LENGTH:
            return " ".join(name.split()) or None
    return None


def _build_spec(columns: ColumnSettings) -> ColumnSpec:
    return ColumnSpec([normalize_column_name(columns.text)], list_document_columns(columns))


def _read_records(path: Path, spec: ColumnSpec) -> Iterator[Fields | InvalidRecord]:
    suffix = split_file_name(path)[1]
    try:
        yield from READERS[suffix](path, spec)
    except HeaderError as error:
        if suffix == ".parquet" or not str(error).startswith("no column is named"):
            raise
        # The presumed header may be document text, which must not reach the logs.
        reason = (
            f"no column is named {spec.required[0]}. Add a header row that names the columns, or "
            "set columns.text to the name of the one with the text"
        )
        raise HeaderError(error.line, reason) from None


def _build_document(record: Fields, doc_id: str, text: str) -> Document:
    raw_mentions, starts = (_parse_list(record, name) for name in ("mentions", "sentence_starts"))
    mentions = raw_mentions and sorted({_parse_span(item, len(text)) for item in raw_mentions})
    if not all(type(offset) is int and 0 <= offset <= len(text) for offset in starts or []):
        raise FormatError('"sentence_starts" must be a list of offsets in the text')
    # Explicit offsets refer to the raw text, so its markup is kept.
    validate_document_text(text)
    plain_text = strip_markup(text) if raw_mentions is None and starts is None else text
    return Document(
        record.line, doc_id, None, plain_text, mentions, starts, extracted=plain_text != text
    )


def _parse_list(record: Fields, name: str) -> list[Any] | None:
    """In a CSV file or a spreadsheet, a list is written as JSON."""
    value = record.values.get(name)
    try:
        value = json.loads(value.strip() or "null") if isinstance(value, str) else value
    except ValueError, RecursionError:
        value = ""
    if value is not None and not isinstance(value, list):
        raise FormatError(f'"{name}" must be a list')
    return value


def _parse_span(item: object, length: int) -> Span:
    if not isinstance(item, dict) or not (entity_id := convert_to_text("id", item.get("id"))):
        raise FormatError('each mention needs "start", "end" and "id"')
    start, end = _parse_offset(item.get("start")), _parse_offset(item.get("end"))
    if type(start) is not int or type(end) is not int or not 0 <= start < end <= length:
        raise FormatError(
            f"the mention of {entity_id!r} runs from {start!r} to {end!r}; offsets must be whole "
            f"numbers with 0 <= start < end <= {length}, the length of the text"
        )
    return Span(start, end, entity_id.strip())


def _parse_offset(value: object) -> object:
    """Data frames and spreadsheets write 3 as 3.0 or "3"."""
    match = re.fullmatch(r"(\d{1,12})(\.0*)?", str(value))
    return int(match[1]) if match else value
