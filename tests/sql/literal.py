"""Running SQL files on rows that are written out in a test."""

import pyarrow as pa

from factmill.sql.connection import connect
from factmill.sql.declarations import parse_declaration
from factmill.sql.session import Session, read_sql
from factmill.sql.store import MIGRATIONS


def run_sql_file(name, tables, **parameters):
    """Run sql/<name>.sql, and return the session.

    `tables` gives each input as a list of dicts, with only the columns that the file uses. An input
    that is left out is empty, if a migration makes it.
    """
    needs = parse_declaration(read_sql(name))
    assert set(tables) <= needs.reads | needs.changes | {*map(str, parameters.values())}
    session = create_session(tables)
    session.run(name, **parameters)
    return session


def create_session(tables):
    session = Session(connect())
    for path in MIGRATIONS:
        session.execute(path.read_text("utf-8"))
    session.run("facts/macros")
    session.run("side/phrase_macros")
    for table, rows in tables.items():
        session.connection.register("given", pa.Table.from_pylist(rows))
        session.execute(f"CREATE TEMP TABLE {table} AS FROM given")
    return session


def build_table(columns, *rows):
    """table("a b", (1, 2)) is [{"a": 1, "b": 2}]."""
    return [dict(zip(columns.split(), row, strict=True)) for row in rows]


def fetch_rows(session, query):
    return session.query(f"{query} ORDER BY ALL").fetchall()
