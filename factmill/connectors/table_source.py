"""The KB or the corpus from tables and queries in an SQL database."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import IO

from factmill.connectors.base import Cells, Records, Snapshot, spool_snapshot
from factmill.connectors.database import (
    QUERY,
    WRITE_BACK_PREFIX,
    Database,
    build_write_back_condition,
)
from factmill.errors import InputError
from factmill.formats.columns import ColumnSpec
from factmill.formats.documents.rows import convert_to_documents, list_document_columns
from factmill.formats.kb.headers import TABLES, KbColumns
from factmill.formats.kb.rows import parse_kb_records
from factmill.formats.kb.tables import match_table_names
from factmill.formats.records import Document, Fields, HeaderError
from factmill.formats.tables import convert_to_fields, index_used_columns
from factmill.settings import Settings
from factmill.sql.connection import quote_identifier

Opener = Callable[[], AbstractContextManager[Database]]


@dataclass(frozen=True)
class KbTables:
    open: Opener
    settings: Settings
    is_written_to: bool  # Whether write-back goes to this database too.

    def fetch_snapshots(self, spool: IO[bytes]) -> list[Snapshot]:
        with self.open() as database:
            inputs = self._resolve_inputs(database).items()
            return [self._fetch_table(database, name, source, spool) for name, source in inputs]

    def _fetch_table(
        self, database: Database, name: str, table_or_query: str, spool: IO[bytes]
    ) -> Snapshot:
        columns = KbColumns([name], self.settings.columns)
        from_clause = database.build_from_clause(table_or_query)
        header = database.list_columns(from_clause)
        # Written-back rows are not read as triples of the KB.
        if source := next((column for column in header if column.lower() == "source"), None):
            from_clause += f" WHERE NOT {build_write_back_condition(quote_identifier(source))}"
        elif name == "triples":
            self._reject_feedback_loop(table_or_query)
        parse = partial(parse_kb_records, columns=columns)
        return _fetch_snapshot(database, name, from_clause, header, columns, parse, spool)

    def _resolve_inputs(self, database: Database) -> dict[str, str]:
        configured = self.settings.tables.model_dump(include=set(TABLES))
        if self.settings.kb_table != "triples":
            configured["triples"] = configured["triples"] or self.settings.kb_table
        table_names = database.list_tables()
        inputs = match_table_names(table_names, "triples")
        inputs |= {name: setting for name, setting in configured.items() if setting != ""}
        if "triples" not in inputs:
            raise InputError(
                f"The KB has no table named triples, only {', '.join(table_names)[:200] or 'none'}."
                " Set tables.triples to a table or a query."
            )
        return {name: table_or_query for name, table_or_query in inputs.items() if table_or_query}

    def _reject_feedback_loop(self, table_or_query: str) -> None:
        table = self.settings.write_back.table.rpartition(".")[2]
        reads_target = QUERY.match(table_or_query) and re.search(
            rf'(?:from|join|,)\s+(?:\S+\.)?"?{re.escape(table)}(?![\w.])',
            table_or_query,
            re.IGNORECASE,
        )
        if self.is_written_to and reads_target and WRITE_BACK_PREFIX not in table_or_query:
            raise InputError(
                f"tables.triples reads {table}, which facts are written back to. Select its "
                "column source too, so that they are not taken for the KB's own."
            )


@dataclass(frozen=True)
class CorpusTable:
    open: Opener
    settings: Settings

    def fetch_snapshots(self, spool: IO[bytes]) -> list[Snapshot]:
        selected = list_document_columns(self.settings.columns)
        # The id is required: rows are unordered, so a row number cannot replace it.
        columns = ColumnSpec(required=selected[:2], selected=selected)
        parse = self._parse_documents
        with self.open() as database:
            source = database.build_from_clause(self.settings.tables.documents)
            header = database.list_columns(source)
            return [_fetch_snapshot(database, "documents", source, header, columns, parse, spool)]

    def _parse_documents(self, rows: Iterable[Fields]) -> Records:
        """Mark the documents as extracted, so their text is published: they have no source file."""
        for record in convert_to_documents(rows, None, self.settings.columns):
            yield record._replace(extracted=True) if isinstance(record, Document) else record


def _fetch_snapshot(
    database: Database,
    name: str,
    from_clause: str,
    header: list[str],
    columns: ColumnSpec,
    parse: Callable[[Iterable[Fields]], Records],
    spool: IO[bytes],
) -> Snapshot:
    """Fetch the columns of `header` that `columns` selects."""
    try:
        used = index_used_columns(header, columns)
    except HeaderError as error:
        raise InputError(
            f"The table of {name}: {error}. tables.{name} can name another table, or a query that "
            "renames the columns."
        ) from None
    names = list(used.values())

    def parse_cells(cells: Iterator[Cells]) -> Records:
        return parse(convert_to_fields(dict(zip(names, row, strict=True)) for row in cells))

    select_list = ", ".join(quote_identifier(header[index]) for index in used)
    batches = database.iter_batches(f"SELECT {select_list} FROM {from_clause}")
    return spool_snapshot(name, batches, parse_cells, spool, names)
