"""Opening and replacing DuckDB files."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from factmill.atomic import replace_atomically
from factmill.errors import InputError

MEMORY_LIMIT = "2GB"  # Beyond this, the working database spills to disk.


def connect(path: Path | None = None) -> duckdb.DuckDBPyConnection:
    """Open a connection without extension downloads, progress bars or replacement scans."""
    config: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False,
        "python_enable_replacements": False,
    }
    if path:
        config["memory_limit"] = MEMORY_LIMIT
    if (threads := os.environ.get("OMP_NUM_THREADS", "")).isdigit() and int(threads):
        config["threads"] = int(threads)
    connection = duckdb.connect(path or ":memory:", config=config)
    return connection.execute("SET enable_progress_bar = false")


def quote_path(path: Path) -> str:
    """Return `path` as an SQL string literal, for ATTACH, which takes no parameters."""
    return "'" + str(path).replace("'", "''") + "'"


def quote_identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@contextmanager
def replace_database(path: Path) -> Iterator[Path]:
    """Yield a temporary path that atomically replaces `path`. Stale WAL files are deleted."""
    with replace_atomically(path) as temporary_path:
        temporary_path.unlink(missing_ok=True)  # DuckDB does not open an empty file.
        for wal_path in path.parent.glob(f"{temporary_path.name}.wal*"):
            wal_path.unlink()
        yield temporary_path
        for wal_path in path.parent.glob(f"{path.name}.wal*"):
            wal_path.unlink()


@contextmanager
def open_published(
    path: Path, parent: duckdb.DuckDBPyConnection | None = None
) -> Iterator[duckdb.DuckDBPyConnection]:
    """Yield the published tables, read-only, even while a notebook has the file open to write.

    Sharing the DuckDB instance of `parent` costs a tenth as much as starting another.
    """
    if not path.exists():
        raise InputError(f"There is no {path.name} in {path.parent} yet. Type `factmill run`.")
    with ExitStack() as stack:
        connection = stack.enter_context(parent.cursor() if parent else connect())
        try:
            connection.execute(f"ATTACH {quote_path(path)} AS published (READ_ONLY)")
        except duckdb.Error:
            copy = Path(stack.enter_context(TemporaryDirectory())) / path.name
            shutil.copyfile(path, copy)
            connection.execute(f"ATTACH {quote_path(copy)} AS published (READ_ONLY)")
        if parent:
            stack.callback(connection.execute, "RESET search_path; DETACH published")
        yield connection.execute("USE published")
