"""A KB's tables: one to a file, or all in one workbook or DuckDB database."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import duckdb

from factmill.formats import tables
from factmill.formats.columns import normalize_column_name
from factmill.formats.files import split_file_name
from factmill.formats.grids import read_csv, read_sheet
from factmill.formats.kb.headers import TABLES, KbColumns
from factmill.formats.kb.rows import parse_kb_records
from factmill.formats.records import FormatError, InvalidRecord, Row, UnavailableError
from factmill.formats.workbooks import Workbook
from factmill.settings.inputs import ColumnSettings
from factmill.sql.connection import connect, quote_identifier, quote_path

PLAIN_TEXT = (".txt", ".sif")
READERS = tables.READERS | dict.fromkeys(PLAIN_TEXT, read_csv)
OTHER_TABLE_NAMES = {"nodes": "entities", "edges": "triples", "relationships": "triples"}
DEFAULT_COLUMNS = ColumnSettings()


def read_kb_table(
    path: Path,
    names: str | Sequence[str],
    settings: ColumnSettings = DEFAULT_COLUMNS,
    constants: Mapping[str, str] | None = None,
) -> Iterator[Row | InvalidRecord]:
    """The records of one of TABLES, or of the first of several whose columns the file has."""
    suffix = split_file_name(path)[1]
    columns = KbColumns(
        [names] if isinstance(names, str) else names,
        settings,
        constants=constants,
        is_plain_text=suffix in PLAIN_TEXT,
    )
    return parse_kb_records(READERS[suffix](path, columns), columns)


def read_workbook(
    path: Path, triples: str, settings: ColumnSettings
) -> Iterator[Row | InvalidRecord]:
    """Sheets named after the tables. If none is, the workbook is one table of triples."""
    sheets = match_table_names(Workbook(path).sheet_names, triples)
    for name, sheet in sheets.items() if sheets else [("triples", None)]:
        columns = KbColumns([name], settings)
        yield from parse_kb_records(read_sheet(path, columns, sheet), columns)


def read_database(
    path: Path, triples: str, settings: ColumnSettings
) -> Iterator[Row | InvalidRecord]:
    """Tables or views named after the tables."""
    try:
        with connect() as connection:
            connection.execute(f"ATTACH {quote_path(path)} AS kb (READ_ONLY); USE kb")
            table_names = [name for (name,) in connection.execute("SHOW TABLES").fetchall()]
            if "triples" not in (table_by_role := match_table_names(table_names, triples)):
                raise FormatError(
                    f"it has no table {triples!r}, only {', '.join(table_names) or 'none'}; "
                    "set kb_table in factmill.toml"
                )
            for name, table in table_by_role.items():
                rows = connection.sql(f"FROM {quote_identifier(table)}")
                if "source" in map(str.lower, rows.columns):
                    # Exclude the rows that factmill wrote back.
                    rows = rows.filter(
                        "NOT starts_with(coalesce(source::VARCHAR, ''), 'factmill:')"
                    )
                columns = KbColumns([name], settings)
                fields = tables.read_arrow(rows.columns, rows.to_arrow_reader(1000), columns)
                yield from parse_kb_records(fields, columns)
    except duckdb.Error as error:
        raise UnavailableError(f"it cannot be read: {str(error).splitlines()[0]}") from None


def match_table_names(table_names: Sequence[str], triples: str) -> dict[str, str]:
    """Map each of TABLES to its name in `table_names`, the sheets or tables of a file."""
    canonical = {name: name for name in TABLES if name != "triples"} | {
        normalize_column_name(triples): "triples"
    }
    synonyms = OTHER_TABLE_NAMES if triples == "triples" else {"nodes": "entities"}
    normalized = [(normalize_column_name(name), name) for name in table_names]
    return {
        names[key]: name
        for names in (synonyms, canonical)
        for key, name in normalized
        if key in names
    }
