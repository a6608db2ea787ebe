"""Queries on the last published run, for callers that also work without one."""

from contextlib import suppress
from typing import Any

import duckdb

from factmill.errors import InputError
from factmill.layout import Layout
from factmill.sql.connection import open_published
from factmill.sql.session import Session


def fetch_published(
    layout: Layout, sql: str, store: Session | None = None, **values: Any
) -> list[dict[str, Any]]:
    """Return the rows of `sql`, or none if facts.duckdb is missing, damaged or lacks a table.

    With `store`, its DuckDB instance is reused.
    """
    parent = store.connection if store else None
    with suppress(InputError, duckdb.Error), open_published(layout.published, parent) as connection:
        (session := Session(connection)).run("facts/macros")
        return session.fetch_records(sql, **values)
    return []
