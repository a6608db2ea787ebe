"""One transaction in an SQL database. The names of its tables and columns are the user's."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from factmill.connectors.base import RowBatch
from factmill.sql.connection import quote_identifier

BATCH_SIZE = 2000
LOCK_TIMEOUT_SECONDS = 30
QUERY = re.compile(r"\s*(?:(?:select|with|values|table)[\s(*]|\(|--|/\*)", re.IGNORECASE)
WRITE_BACK_PREFIX = "factmill:"  # Prefix of the `source` value of written-back rows.


class Database:
    """Base class. A subclass overrides what differs in its driver and SQL dialect."""

    placeholder = "?"
    row_address: ClassVar[Sequence[str]] = ["rowid"]  # The hidden columns that identify a row.
    table_names_query = ""  # A query for the names of the visible tables and views.

    def __init__(self, connection: Any) -> None:
        self.connection = connection

    def list_tables(self) -> list[str]:
        return [name for batch in self.iter_batches(self.table_names_query) for (name,) in batch]

    def quote_table(self, name: str) -> str:
        """Quote the table `name`. Case is significant only if it distinguishes two tables."""
        table_names = self.list_tables()
        if name not in table_names:
            name = next((other for other in table_names if other.lower() == name.lower()), name)
        return ".".join(map(quote_identifier, [name] if name in table_names else name.split(".")))

    def build_from_clause(self, table_or_query: str) -> str:
        """Return the SQL that follows FROM for `table_or_query`."""
        if QUERY.match(table_or_query):
            return f"({table_or_query.strip().rstrip(';')}\n) AS given"
        return self.quote_table(table_or_query)

    def list_columns(self, from_clause: str) -> list[str]:
        cursor = self.connection.execute(f"SELECT * FROM {from_clause} LIMIT 0")
        return [column[0] for column in cursor.description]

    def iter_batches(self, query: str) -> Iterator[RowBatch]:
        cursor = self.connection.execute(query)
        while batch := cursor.fetchmany(BATCH_SIZE):
            yield batch

    def prepare_table(self, table: str, definitions: str) -> None:
        """Create `table` if it is missing. Row addresses stay stable until the commit."""
        self.connection.execute(f"CREATE TABLE IF NOT EXISTS {table} ({definitions})")

    def insert_rows(self, table: str, columns: Sequence[str], rows: RowBatch) -> None:
        placeholders = ", ".join([self.placeholder] * len(columns))
        statement = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({placeholders})"
        self._execute_many(statement, rows)

    def update_rows(self, table: str, columns: Sequence[str], rows: RowBatch) -> None:
        """Each of `rows` has the columns' values, and then its address."""
        values = ", ".join(f"{column} = {self.placeholder}" for column in columns)
        self._execute_many(f"UPDATE {table} SET {values} WHERE {self._address_condition}", rows)

    def delete_rows(self, table: str, addresses: RowBatch) -> None:
        self._execute_many(f"DELETE FROM {table} WHERE {self._address_condition}", addresses)

    def commit(self) -> None:
        self.connection.commit()

    @property
    def _address_condition(self) -> str:
        return " AND ".join(f"{column} = {self.placeholder}" for column in self.row_address)

    def _execute_many(self, statement: str, rows: RowBatch) -> None:
        self.connection.cursor().executemany(statement, rows)


def build_write_back_condition(source_column: str) -> str:
    """Return an SQL condition that is true for the rows that factmill wrote back."""
    prefix = f"substr(CAST({source_column} AS TEXT), 1, {len(WRITE_BACK_PREFIX)})"
    return f"(coalesce({prefix}, '') = '{WRITE_BACK_PREFIX}')"
