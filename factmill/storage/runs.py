"""The start and the end of a run: logging, and recovery after a kill or a failure."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime

import duckdb

from factmill.errors import FactmillError
from factmill.execution.job import Job
from factmill.formats.text import escape_surrogates
from factmill.layout import Layout
from factmill.storage.history import History, Run, get_timestamp
from factmill.storage.published import fetch_published

# Each library has its own exception for a full disk, but they all include the OS message.
DISK_FULL_MESSAGES = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]


@contextmanager
def log_run(layout: Layout, command: str) -> Iterator[Run]:
    """Log a run that the block is to publish. Call it while holding the lock."""
    with translate_io_errors():
        _close_open_runs(layout, None)
        run = History(layout).start_run(command)
    try:
        with translate_io_errors():
            yield run
    except BaseException as error:
        with suppress(OSError):  # Then the next run closes it.
            _close_open_runs(layout, error if isinstance(error, Exception) else None)
        raise


@contextmanager
def translate_io_errors() -> Iterator[None]:
    """Raise a full disk or another I/O error as FactmillError."""
    try:
        yield
    except FactmillError:
        raise
    except Exception as error:
        description = f"{error} {error.__context__}"
        cause = next((message for message in DISK_FULL_MESSAGES if message in description), None)
        if not cause and not isinstance(error, OSError | duckdb.IOException):
            raise
        raise FactmillError(
            f"A file could not be read or written: {cause or error}\n"
            "The last published run is intact, and the next run goes on from here."
        ) from error


def discard_derived_data(job: Job) -> None:
    """Delete the incremental state and the splits' databases, so that the run rebuilds them."""
    with job.open_store() as store, store.transaction():
        store.run("ingest/forget")
    for split in job.layout.splits.glob("*/"):
        if (database := replace(job.layout, store=split.name).database) != job.layout.database:
            database.unlink(missing_ok=True)


def has_run_since(layout: Layout, command: str, due: datetime) -> bool:
    """Whether a run that began at or after `due` has already done this command's work."""
    return any(
        run.command == command
        and run.status in ("completed", "failed")
        and datetime.fromisoformat(run.started_at) >= due
        for run in History(layout).read_runs()
    )


def _close_open_runs(layout: Layout, error: Exception | None) -> None:
    """Finalize the runs logged as running. Those not in facts.duckdb lose their change file."""
    history = History(layout)
    for run in history.read_runs():
        if run.status != "running":
            continue
        if rows := fetch_published(layout, "FROM runs WHERE run_id = $id", id=run.run_id):
            row = rows[0]
            closed = replace(
                run,
                status=row["status"],
                finished_at=row["finished_at"].astimezone(UTC).isoformat(timespec="microseconds"),
                model_id=row["model_id"],
                message=row["message"],
                counts={name: value for name, value in row.items() if name.startswith("n_")},
            )
        else:
            history.get_change_path(run.run_id).unlink(missing_ok=True)
            closed = replace(run, status="interrupted")
            if error:
                message = escape_surrogates(str(error))
                closed = replace(run, status="failed", finished_at=get_timestamp(), message=message)
        history.save_run(closed)
