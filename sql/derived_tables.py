"""Building temporary tables on demand, from the SQL files' declarations."""

import re
from collections import Counter
from typing import Any

import duckdb

from factmill.sql.declarations import list_derived_tables, parse_declaration
from factmill.sql.session import Session, read_sql

PARAMETER = re.compile(r"--.*|'[^']*'|\$(\w+)")  # A comment or a string has an empty group.
WRITE_TARGET = re.compile(r"(?:INTO|DELETE FROM|UPDATE|TABLE|VIEW|MACRO)\s+(\w+)")
TEMPORARY_OBJECT = re.compile(r"TEMP (TABLE|VIEW) (\w+)")


class DerivingSession(Session):
    """Before a file runs, the derived tables that it reads are built with the call's parameters.

    A derived table is reused only while its parameters are equal and none of its inputs has been
    written. A table that the caller made itself, as by `run`, is a snapshot and is never rebuilt.
    """

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        super().__init__(connection)
        self._write_counts: Counter[str] = Counter()
        self._build_keys: dict[str, object] = {}  # By the name of the SQL file.
        self._temporary_objects: dict[str, str] = {}  # TABLE or VIEW, by name.

    def build_table(self, table: str, /, **values: Any) -> None:
        """Bring `table` up to date for the parameters `values`, if it is a derived table."""
        if not (name := list_derived_tables().get(table)):
            return
        if name not in self._build_keys and table in self._write_counts:
            return  # It is a snapshot.
        sql = read_sql(name)
        if missing := find_parameters(sql) - values.keys():
            raise TypeError(f"The table {table} needs {sorted(missing)}, for sql/{name}.sql.")
        key = repr(_select_parameters(sql, values)), self._build_inputs(sql, values)
        if self._build_keys.get(name) != key:
            self._build_keys[name] = None  # In case the file fails halfway.
            self._record_writes(sql)
            super().execute(sql, **values)
            self._build_keys[name] = key

    def execute(self, sql: str, /, **values: Any) -> None:
        self._prepare_statement(sql, values)
        for table in parse_declaration(sql).makes:
            self._build_keys.pop(list_derived_tables().get(table, ""), None)
        super().execute(sql, **values)

    def query(self, sql: str, /, **values: Any) -> duckdb.DuckDBPyRelation:
        self._prepare_statement(sql, values)
        return super().query(sql, **_select_parameters(sql, values))

    def register_table(self, name: str, rows: object) -> None:
        """Register the Arrow table or dataset `rows` as the view `name`."""
        self.connection.register(name, rows)
        self._temporary_objects[name] = "VIEW"
        self.record_write(name)

    def record_write(self, table: str) -> None:
        self._write_counts[table] += 1

    def drop_temporary_objects(self) -> None:
        while self._temporary_objects:
            name, object_type = self._temporary_objects.popitem()
            super().execute(f"DROP {object_type} IF EXISTS temp.{name}")
        self._write_counts.clear()
        self._build_keys.clear()

    def invalidate_builds(self) -> None:
        """Call it after a rollback."""
        self._build_keys = dict.fromkeys(self._build_keys)

    def _execute_query(self, sql: str, values: dict[str, Any]) -> duckdb.DuckDBPyConnection:
        self._prepare_statement(sql, values)
        return super()._execute_query(sql, _select_parameters(sql, values))

    def _build_inputs(self, sql: str, values: dict[str, Any]) -> dict[str, int]:
        """Return the write count of each input."""
        declaration = parse_declaration(sql)
        names = sorted(declaration.reads | declaration.changes)
        tables = [values[name[1:]] if name.startswith("$") else name for name in names]
        for table in tables:
            self.build_table(table, **values)
        return {table: self._write_counts[table] for table in tables}

    def _prepare_statement(self, sql: str, values: dict[str, Any]) -> None:
        self._build_inputs(sql, values)
        self._record_writes(sql)

    def _record_writes(self, sql: str) -> None:
        self._write_counts.update([*WRITE_TARGET.findall(sql), *parse_declaration(sql).makes])
        self._temporary_objects |= {name: kind for kind, name in TEMPORARY_OBJECT.findall(sql)}


def find_parameters(sql: str) -> set[str]:
    return set(PARAMETER.findall(sql)) - {""}


def _select_parameters(sql: str, values: dict[str, Any]) -> dict[str, Any]:
    return {name: values[name] for name in sorted(find_parameters(sql) & values.keys())}
