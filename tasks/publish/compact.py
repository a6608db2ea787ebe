"""Compacts the store, since DuckDB leaves deleted data in the file's free blocks."""

from factmill.execution.job import Job
from factmill.sql.connection import quote_path, replace_database
from factmill.sql.reuse import close_idle_stores
from factmill.sql.store import Store

STAMP = "deleted text"  # sql/ingest/documents.sql sets it.


def purge_deleted_text(job: Job) -> None:
    """Call it after every table that contains document text has been rebuilt."""
    with job.open_store() as store:
        if not store.get_fingerprint(STAMP):
            return
    close_idle_stores()
    with (
        replace_database(job.layout.database) as temporary_path,
        Store(job.layout.database) as store,
    ):
        store.execute(f"ATTACH {quote_path(temporary_path)} AS fresh")
        store.execute(
            f'COPY FROM DATABASE "{store.fetch_value("SELECT current_database()")}" TO fresh'
        )
        store.execute("DELETE FROM fresh.stamps WHERE name = $name", name=STAMP)
        store.execute("CHECKPOINT fresh; DETACH fresh")
