"""Wraps a workflow in the workspace lock, the run log and Prefect's artifacts."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path

from prefect.artifacts import create_markdown_artifact, create_table_artifact
from prefect.context import FlowRunContext

from factmill.errors import FactmillError, InputError
from factmill.execution.job import Job
from factmill.execution.stage import StageRunner
from factmill.flows.graph import TaskGraph
from factmill.flows.hosting.cluster import map_on_dask
from factmill.layout import Layout
from factmill.settings import load_settings
from factmill.storage.history import Run
from factmill.storage.lock import lock_workspace
from factmill.storage.runs import has_run_since, log_run
from factmill.summary import Summary

type Workflow = Callable[[Job, Run, StageRunner], tuple[Run, Summary]]


def run_workflow(
    workflow: Workflow,
    workspace: str | Path,
    command: str,
    model: str | None,
    allow_deletions: bool,
) -> Summary | None:
    """Return None for a missed scheduled run that a later run has covered."""
    layout = Layout.from_path(workspace)
    with lock_workspace(layout, command, wait=True):
        context = FlowRunContext.get()
        flow_run = context.flow_run if context else None
        due = flow_run.expected_start_time if flow_run and flow_run.auto_scheduled else None
        if due and has_run_since(layout, command, due):
            return None
        with log_run(layout, command) as run:
            settings = load_settings(layout.settings, model=model)
            cluster = (
                partial(map_on_dask, settings.dask_scheduler) if settings.dask_scheduler else None
            )
            job = Job(layout, settings, cluster, allow_deletions)
            run, summary = workflow(job, run, TaskGraph().run_task)
            create_artifacts(summary)
            if run.status == "failed":
                raise InputError(
                    f"No model could be trained. The other tables are published.\n{summary}"
                )
            return summary


def create_artifacts(summary: Summary) -> None:
    if summary.best:
        best = [fact._asdict() | {"score": round(fact.score, 2)} for fact in summary.best]
        create_table_artifact(best, key="factmill-new-facts", description="The best new facts")
    # Indented, the summary is a code block, in which no name is read as markup.
    markdown = "".join(f"    {line}\n" for line in str(summary).splitlines())
    create_markdown_artifact(markdown, key="factmill-summary", description=f"Run {summary.run_id}")


def _strip_traceback(record: logging.LogRecord) -> bool:
    if record.exc_info and isinstance(record.exc_info[1], FactmillError):
        record.exc_info = None
    return True


for _name in ("prefect.flow_runs", "prefect.task_runs"):
    logging.getLogger(_name).addFilter(_strip_traceback)
