"""The databases that are files: SQLite and DuckDB."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import pyarrow as pa

from factmill.connectors.addresses import Address
from factmill.connectors.base import RowBatch
from factmill.connectors.database import LOCK_TIMEOUT_SECONDS, Database
from factmill.errors import FactmillError, InputError
from factmill.sql.connection import connect, quote_path


class Sqlite(Database):
    table_names_query = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') ORDER BY 1"


class DuckDb(Database):
    """Row-by-row statements are slow in DuckDB, so rows are passed as one Arrow table."""

    table_names_query = "SHOW TABLES"

    def insert_rows(self, table: str, columns: Sequence[str], rows: RowBatch) -> None:
        self._execute_many(f"INSERT INTO {table} ({', '.join(columns)}) FROM factmill_rows", rows)

    def update_rows(self, table: str, columns: Sequence[str], rows: RowBatch) -> None:
        values = ", ".join(f"{column} = new.c{index}" for index, column in enumerate(columns))
        source = f"factmill_rows AS new WHERE old.rowid = new.c{len(columns)}"
        self._execute_many(f"UPDATE {table} AS old SET {values} FROM {source}", rows)

    def delete_rows(self, table: str, addresses: RowBatch) -> None:
        self._execute_many(f"DELETE FROM {table} WHERE rowid IN (FROM factmill_rows)", addresses)

    def _execute_many(self, statement: str, rows: RowBatch) -> None:
        columns = {f"c{index}": list(cells) for index, cells in enumerate(zip(*rows, strict=True))}
        self.connection.register("factmill_rows", pa.table(columns))
        self.connection.execute(statement)


@contextmanager
def open_sqlite(address: Address, *, write: bool) -> Iterator[Database]:
    uri = f"{_require_file(address).as_uri()}?mode={'rw' if write else 'ro'}"
    try:
        connection = sqlite3.connect(
            uri, timeout=LOCK_TIMEOUT_SECONDS, isolation_level=None, uri=True
        )
        with closing(connection):
            # Invalid UTF-8 then invalidates only its own row.
            connection.text_factory = lambda content: content.decode(errors="surrogateescape")
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield Sqlite(connection)
    except sqlite3.Error as error:
        is_input_error = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_ERROR
        raise (InputError if is_input_error else FactmillError)(f"{address}: {error}.") from None


@contextmanager
def open_duckdb(address: Address, *, write: bool) -> Iterator[Database]:
    path = quote_path(_require_file(address))
    try:
        with connect() as connection:
            connection.execute(f"ATTACH {path} AS mine (READ_ONLY {not write}); USE mine; BEGIN")
            yield DuckDb(connection)
    except duckdb.Error as error:
        raise FactmillError(f"{address}: {str(error).splitlines()[0]}") from None


def _require_file(address: Address) -> Path:
    if not (path := Path(address.location)).is_file():
        raise InputError(f"The database {path} does not exist.")
    return path
