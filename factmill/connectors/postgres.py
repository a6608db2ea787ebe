"""PostgreSQL, through psycopg."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.types import TypeInfo
from psycopg.types.string import TextLoader

from factmill.connectors.addresses import Address
from factmill.connectors.base import RowBatch, UnreachableError
from factmill.connectors.database import BATCH_SIZE, LOCK_TIMEOUT_SECONDS, Database
from factmill.errors import FactmillError, InputError

DEFAULTS = {"fallback_application_name": "factmill", "keepalives_idle": "60"}
CONNECT_TIMEOUT_SECONDS = "15"
# Python has no dates for infinity or for the years BC.
READ_AS_TEXT = ("date", "timestamp", "timestamptz")
# Enums, and string types such as citext and domains over text. Built-in types have lower oids.
CUSTOM_STRING_TYPES = """
    SELECT oid::regtype::text, oid, typarray FROM pg_type
    WHERE typcategory IN ('E', 'S') AND typarray <> 0 AND oid >= 10000
"""
QUOTED_NAME = re.compile(r'"[^"]*"')


class Postgres(Database):
    placeholder = "%s"
    row_address = ("tableoid", "ctid")  # Each partition of a table numbers its own rows.
    table_names_query = """
        SELECT relname FROM pg_class
        WHERE relkind IN ('r', 'v', 'm', 'p', 'f') AND pg_table_is_visible(oid)
            AND relnamespace <> 'pg_catalog'::regnamespace
        ORDER BY 1
    """

    def iter_batches(self, query: str) -> Iterator[RowBatch]:
        """Use a server-side cursor. Without one, the driver fetches all rows at once."""
        with self.connection.cursor("factmill") as cursor:
            cursor.execute(query)
            while batch := cursor.fetchmany(BATCH_SIZE):
                yield batch

    def prepare_table(self, table: str, definitions: str) -> None:
        # Even IF NOT EXISTS needs the right to create tables.
        if not self.connection.execute("SELECT to_regclass(%s)", [table]).fetchone()[0]:
            super().prepare_table(table, definitions)
        self.connection.execute(f"LOCK TABLE {table} IN SHARE ROW EXCLUSIVE MODE")

    def _execute_many(self, statement: str, rows: RowBatch) -> None:
        """Escape % in quoted identifiers, which the driver would parse as a placeholder."""
        escaped = QUOTED_NAME.sub(lambda name: name[0].replace("%", "%%"), statement)
        super()._execute_many(escaped, rows)


@contextmanager
def open_postgres(address: Address, *, write: bool) -> Iterator[Database]:
    """Open one transaction. Reads share a snapshot; closing without a commit rolls back."""
    try:
        with closing(_open_connection(address)) as connection:
            for type_name in READ_AS_TEXT:
                connection.adapters.register_loader(type_name, TextLoader)
            if not write:
                connection.read_only = True
                connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
            connection.execute("SET LOCAL DateStyle = ISO")
            connection.execute(f"SET LOCAL lock_timeout = '{LOCK_TIMEOUT_SECONDS}s'")
            _register_array_loaders(connection)
            yield Postgres(connection)
    except psycopg.Error as error:
        raise _translate_error(error, address) from None


def _register_array_loaders(connection: psycopg.Connection[Any]) -> None:
    """psycopg loads an array of a type that it does not know, such as an enum, as one string."""
    for name, oid, array_oid in connection.execute(CUSTOM_STRING_TYPES).fetchall():
        TypeInfo(name, oid, array_oid).register(connection)


def _open_connection(address: Address) -> psycopg.Connection[Any]:
    """If `address` has no login, libpq falls back on PGPASSWORD and ~/.pgpass."""
    options: dict[str, Any] = DEFAULTS | conninfo_to_dict(address.location)
    timeout = os.environ.get("PGCONNECT_TIMEOUT", CONNECT_TIMEOUT_SECONDS)
    options.setdefault("connect_timeout", timeout)
    if login := address.read_login():
        user, colon, password = login.partition(":")
        if not colon:
            raise InputError(f"The login for {address} must have the form user:password.")
        options |= {"password": password} | ({"user": user} if user else {})
    options["client_encoding"] = "utf8"
    return psycopg.connect(**options)


def _translate_error(error: psycopg.Error, address: Address) -> FactmillError:
    """Keep only the first line of `error`, since the others may quote a row."""
    cause = str(error).strip().partition("\n")[0]
    if error.pgconn and (error.pgconn.needs_password or "authentication failed" in cause):
        return InputError(
            f"{address} refuses the login. Give it as user:password in {address.login_variable}, "
            f"or in a Prefect Secret block that logins.{address.role} names."
        )
    if isinstance(error, psycopg.OperationalError):
        return UnreachableError(f"{address}: {cause}.")
    return InputError(f"{address}: {cause}.")
