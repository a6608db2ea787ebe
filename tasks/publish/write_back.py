"""Stage: merge the accepted facts into the user's own database."""

from factmill.connectors.addresses import Address, resolve_address
from factmill.curation.overlay import open_with_overlay
from factmill.errors import FactmillError
from factmill.execution.job import Job
from factmill.execution.stage import define_stage

FAILURE = "Nothing was written back; the next run tries again."


@define_stage("write back", inputs=("publish",))
def write_back(job: Job) -> str | None:
    """Return a note for the summary. Every run attempts the merge, so a failure is retried."""
    if not (setting := job.settings.write_back.database):
        return None
    from factmill.connectors.factory import create_sink  # Its HTTP client is slow to import.

    duckdb_file = Address("duckdb", str(job.layout.resolve_path(setting)), "write_back")
    address = resolve_address("write_back", job.layout, job.settings) or duckdb_file
    ledger = job.layout.history / "written_back.json"
    try:
        with open_with_overlay(job.layout) as published:
            return create_sink(address, job.settings).merge_facts(published, ledger)
    except FactmillError as error:
        # A DuckDB file is locked whenever a notebook has it open, which is no failure.
        if address is duckdb_file:
            return f"{FAILURE} {error}"
        raise type(error)(f"{error}\nThe tables are published. {FAILURE}") from None
