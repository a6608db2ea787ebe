"""The stages as Prefect tasks: linked in the run's graph, retried, and showing their progress."""

import socket
import time
from contextlib import suppress
from typing import Any, cast
from uuid import UUID

import httpx
import httpx2
from prefect import State, task
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from prefect.cache_policies import NO_CACHE

from factmill.execution.job import Job
from factmill.execution.stage import Stage, run_stage
from factmill.progress import report_progress

RETRY_DELAY_SECONDS = [2.0, 10.0]
# Prefect's client is httpx, and huggingface_hub's is httpx2.
NETWORK_ERRORS = (
    *(ConnectionError, TimeoutError, socket.gaierror),
    *(httpx.TransportError, httpx2.TransportError),
)
PROGRESS_INTERVAL_SECONDS = 5.0


class TaskGraph:
    """The tasks of one flow run."""

    def __init__(self) -> None:
        self._finished: dict[str, State[Any]] = {}

    def run_task[R](self, stage: Stage[R], job: Job, *arguments: object) -> R:
        """DuckDB records progress, so a retry resumes the stage and Prefect's cache must be off."""
        as_task: Any = task(
            name=stage.function.__name__,
            cache_policy=NO_CACHE,
            persist_result=False,
            retries=len(RETRY_DELAY_SECONDS),
            retry_delay_seconds=RETRY_DELAY_SECONDS,
            retry_condition_fn=_is_network_failure,
        )(lambda: run_stage(stage, job, *arguments))
        upstream = [self._finished[name] for name in stage.inputs if name in self._finished]
        with report_progress(ProgressArtifacts().report_percent):
            state = as_task(wait_for=upstream, return_state=True)
        self._finished[stage.name] = state
        result: R = state.result()
        return result


class ProgressArtifacts:
    """A progress artifact for each operation that outlasts the reporting interval."""

    def __init__(self) -> None:
        self._artifacts: dict[str, UUID] = {}
        self._reported_at = time.monotonic()

    def report_percent(self, label: str, percent: float) -> None:
        is_finished = percent >= 100 and label in self._artifacts
        if not is_finished and time.monotonic() - self._reported_at < PROGRESS_INTERVAL_SECONDS:
            return
        with suppress(httpx.HTTPError):  # A failed report must not fail the stage.
            if label in self._artifacts:
                update_progress_artifact(self._artifacts[label], percent)
            else:
                artifact_id = create_progress_artifact(percent, description=label)
                self._artifacts[label] = cast(UUID, artifact_id)
        self._reported_at = time.monotonic()


def _is_network_failure(_task: object, _task_run: object, state: State[Any]) -> bool:
    """Whether the task failed on a network error, the only type that a retry can fix."""
    error = state.data
    while isinstance(error, BaseException):
        if isinstance(error, NETWORK_ERRORS) or _is_transient_status(error):
            return True
        error = error.__cause__ or error.__context__
    return False


def _is_transient_status(error: BaseException) -> bool:
    response = getattr(error, "response", None)
    return isinstance(response, httpx2.Response) and (
        response.is_server_error or response.status_code == httpx2.codes.TOO_MANY_REQUESTS
    )
