"""Running the SQL files on a connection. It imports nothing heavy, so reading starts quickly."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import duckdb

from factmill.sql.declarations import SQL_DIRECTORY, explain_missing_table

MISSING_TABLE = re.compile(r'Table with name "?(\w+)"? does not exist')
# A FROM clause. If all those above a statement are empty, the statement would write no rows.
PRECONDITION = re.compile(r"^-- if rows: (.+)$", re.MULTILINE)
MAX_PARSED_TEXTS = 2000  # Some texts are built at run time, and a server runs for months.

# Keyed by SQL text. A parsed statement is independent of the connection that parsed it.
_parsed_statements: dict[str, list[duckdb.Statement]] = {}


@cache
def read_sql(name: str) -> str:
    """Return the text of sql/<name>.sql."""
    return (SQL_DIRECTORY / f"{name}.sql").read_text("utf-8")


@contextmanager
def _explain_missing_inputs(sql: str) -> Iterator[None]:
    """DuckDB looks up each input anyway, so a declaration is read only when one is missing."""
    try:
        yield
    except duckdb.CatalogException as error:
        missing = MISSING_TABLE.search(str(error))
        if missing and (message := explain_missing_table(missing[1], sql)):
            raise duckdb.CatalogException(message) from error
        raise


class Session:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection

    def execute(self, sql: str, /, **values: Any) -> None:
        """Run statements. Each takes the $parameters that it names."""
        for statement in self._parse_statements(sql):
            try:
                with _explain_missing_inputs(sql):
                    self._execute_statement(statement, values)
            except duckdb.Error as error:
                error.add_note(f"In the statement:{statement.query}")
                raise

    def run(self, name: str, /, **values: Any) -> None:
        self.execute(read_sql(name), **values)

    def query(self, sql: str, /, **values: Any) -> duckdb.DuckDBPyRelation:
        with _explain_missing_inputs(sql):
            return self.connection.sql(sql, params=values or None)

    def fetch_records(self, sql: str, /, **values: Any) -> list[dict[str, Any]]:
        result = self._execute_query(sql, values)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def fetch_column(self, sql: str, /, **values: Any) -> list[Any]:
        return [row[0] for row in self._execute_query(sql, values).fetchall()]

    def fetch_dict(self, sql: str, /, **values: Any) -> dict[Any, Any]:
        """Return the second column by the first."""
        return dict(self._execute_query(sql, values).fetchall())

    def fetch_value(self, sql: str, /, **values: Any) -> Any:
        return next(iter(self.fetch_column(sql, **values)), None)

    def _execute_statement(self, statement: duckdb.Statement, values: dict[str, Any]) -> None:
        """On small tables, planning a statement takes longer than executing it."""
        sources = PRECONDITION.findall(statement.query)
        if sources and not any(map(self._has_rows, sources)):
            if statement.type != duckdb.StatementType.CREATE:
                return
            (statement,) = self._parse_statements(statement.query.rstrip("; \n") + " WITH NO DATA")
        self.connection.execute(
            statement, {name: values[name] for name in statement.named_parameters}
        )

    def _has_rows(self, source: str) -> bool:
        (statement,) = self._parse_statements(f"SELECT 1 FROM {source} LIMIT 1")
        return bool(self.connection.execute(statement).fetchall())

    def _execute_query(self, sql: str, values: dict[str, Any]) -> duckdb.DuckDBPyConnection:
        """Faster than `query`, whose relation parses and binds `sql` twice."""
        (statement,) = self._parse_statements(sql)
        with _explain_missing_inputs(sql):
            return self.connection.execute(statement, values)

    def _parse_statements(self, sql: str) -> list[duckdb.Statement]:
        if (statements := _parsed_statements.get(sql)) is None:
            if len(_parsed_statements) >= MAX_PARSED_TEXTS:
                _parsed_statements.clear()
            statements = _parsed_statements[sql] = self.connection.extract_statements(sql)
        return statements
