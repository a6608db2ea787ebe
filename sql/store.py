"""The private working database."""

import hashlib
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, cast

import duckdb
import pyarrow as pa

from factmill.errors import FactmillError
from factmill.sql.connection import connect, replace_database
from factmill.sql.declarations import SQL_DIRECTORY
from factmill.sql.derived_tables import DerivingSession
from factmill.values import define_value_macros

BATCH_ROWS = 20_000
BATCH_CHARACTERS = 20_000_000  # The most text that a stage holds in one batch of rows.
MIGRATIONS = sorted((SQL_DIRECTORY / "migrations").glob("*.sql"))
# DuckDB has no exception of its own for a damaged file.
CORRUPTION_MESSAGE = re.compile(
    "not a valid DuckDB|Could not read enough bytes|Corrupt database file"
)


def compute_digest(*parts: object) -> str:
    """Return a fingerprint of `parts`, whose repr must be stable."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def compute_file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def to_table(rows: Sequence[Sequence[Any]], schema: pa.Schema) -> pa.Table:
    columns = [list(column) for column in zip(*rows, strict=True)]
    return pa.table(columns, schema=schema) if rows else schema.empty_table()


class Store(DerivingSession):
    def __init__(self, path: Path, *, migrations: Sequence[Path] = MIGRATIONS) -> None:
        if not path.exists():
            # DuckDB cannot open a file whose header was left half written.
            with replace_database(path) as temporary_path, connect(temporary_path) as connection:
                connection.execute("CREATE TABLE schema_version AS SELECT 0 AS version")
                connection.execute("CHECKPOINT")
        self.path = path
        with ExitStack() as stack:
            stack.push(lambda _type, error, _traceback: self._raise_if_corrupt(error))
            super().__init__(stack.enter_context(connect(path)))
            self._apply_migrations(migrations)
            self.run("facts/macros")
            self.run("side/phrase_macros")
            define_value_macros(self)
            stack.pop_all()

    def __enter__(self) -> Store:
        return self

    def __exit__(self, error_type: object, error: BaseException | None, traceback: object) -> None:
        self.connection.close()
        self._raise_if_corrupt(error)

    def insert(self, table: str, rows: Sequence[Sequence[Any]]) -> None:
        if rows:
            self.append(table, to_table(rows, self.get_schema(table)))

    def get_schema(self, table: str) -> pa.Schema:
        return self.connection.table(table).limit(0).to_arrow_table().schema

    def append(self, table: str, rows: pa.Table) -> None:
        self.connection.from_arrow(rows).insert_into(table)
        self.record_write(table)

    def count_rows(self, table: str) -> int:
        return int(self.connection.table(table).shape[0])

    def lookup(self, table: str, keys: Collection[str] | None = None) -> pa.Table:
        """Return the rows of `table` whose first column is in `keys`, or all, sorted by it."""
        if keys is None:
            return self.query(f"FROM {table} ORDER BY 1").to_arrow_table()
        self.register_table("lookup_keys", pa.table({"key": pa.array(list(keys), pa.string())}))
        query = f"FROM {table} WHERE #1 IN (FROM lookup_keys) ORDER BY 1"
        return self.query(query).to_arrow_table()

    def iter_batches(self, table: str, batch_size: int) -> Iterator[pa.Table]:
        """Yield a newly created `table` in batches. Writes in between are safe."""
        for start in range(0, self.count_rows(table), batch_size):
            rows = f"FROM {table} WHERE rowid >= $start AND rowid < $stop"
            yield self.query(rows, start=start, stop=start + batch_size).to_arrow_table()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.connection.begin()
        try:
            yield
        except BaseException:
            with suppress(duckdb.Error):
                self.connection.rollback()
            self.invalidate_builds()
            raise
        self.connection.commit()

    def get_fingerprint(self, name: str) -> str | None:
        """Return the fingerprint of the inputs on which the stage `name` last finished."""
        query = "SELECT value FROM stamps WHERE name = $name"
        return cast(str | None, self.fetch_value(query, name=name))

    def has_fingerprint(self, name: str) -> bool:
        """True also for an interrupted stage. False if it never ran, or is to start over."""
        return bool(self.fetch_value("SELECT count(*) FROM stamps WHERE name = $name", name=name))

    def set_fingerprint(self, name: str, value: str | None) -> None:
        # INSERT OR REPLACE takes four times as long to plan.
        row = {"name": name, "value": value}
        if not self.fetch_value("UPDATE stamps SET value = $value WHERE name = $name", **row):
            self.execute("INSERT INTO stamps VALUES ($name, $value)", **row)

    def update_fingerprint(self, name: str, value: str) -> bool:
        """Set the fingerprint of `name` to `value`, and return whether it changed."""
        if has_changed := self.get_fingerprint(name) != value:
            self.set_fingerprint(name, value)
        return has_changed

    def _raise_if_corrupt(self, error: BaseException | None) -> None:
        if isinstance(error, duckdb.Error) and CORRUPTION_MESSAGE.search(
            cause := str(error).split("\n")[0]
        ):
            raise FactmillError(
                f"{self.path} is damaged ({cause}). Restore it from a backup, or delete it: the "
                "next run makes it again from the KB and the corpus. Verdicts, history and models "
                "are kept elsewhere."
            ) from None

    def _apply_migrations(self, migrations: Sequence[Path]) -> None:
        version = self.fetch_value("SELECT version FROM schema_version")
        if version > len(migrations):
            raise FactmillError(
                f"This workspace has format version {version}, and this factmill reads up to "
                f"{len(migrations)}. Upgrade factmill."
            )
        for number, path in enumerate(migrations[version:], start=version + 1):
            with self.transaction():
                self.execute(path.read_text("utf-8"))
                self.execute("UPDATE schema_version SET version = $number", number=number)
