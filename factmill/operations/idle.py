"""A `run` with no pending work, which is published without starting a Prefect server."""

from dataclasses import replace

import duckdb

from factmill.connectors.addresses import resolve_address
from factmill.errors import FactmillError
from factmill.execution.job import Job
from factmill.sql.reuse import reuse_stores
from factmill.storage.history import History
from factmill.storage.registry import Registry
from factmill.storage.runs import log_run
from factmill.summary import Summary
from factmill.tasks.align.stage import diagnose_untrainable
from factmill.tasks.link.stage import list_value_kinds
from factmill.tasks.workflows import is_up_to_date, publish_run


@reuse_stores()
def run_if_idle(job: Job, *, train: bool) -> Summary | None:
    """Log and publish the run, or return None if there is work. Call it while holding the lock."""
    registry = Registry(job.layout)
    has_model = registry.get_live_model() is not None
    if not has_model and (train or registry.list_models()):
        return None
    if not _is_idle_check_applicable(job):
        return None
    try:
        if not is_up_to_date(job) or (not has_model and _has_value_relations(job)):
            return None
        message = None if has_model else diagnose_untrainable(job)
    except FactmillError, OSError, duckdb.Error:
        return None  # The flow raises the error again, and logs it.
    with log_run(job.layout, "run") as run:
        _, summary = publish_run(job, replace(run, message=message, counts={"n_encoded": 0}))
    return summary


def _has_value_relations(job: Job) -> bool:
    """If so, `diagnose_untrainable` may link the corpus again."""
    with job.open_store() as store:
        return bool(list_value_kinds(store))


def _is_idle_check_applicable(job: Job) -> bool:
    """False for a database input, which would be fetched twice whenever it had changed."""
    if any(resolve_address(role, job.layout, job.settings) for role in ("kb", "corpus")):
        return False
    runs = History(job.layout).read_runs()
    return bool(runs) and runs[-1].status == "completed" and job.layout.published.exists()
