"""The record that describes a stage, and the runner that skips it while it is up to date."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, cast
from uuid import uuid4

from factmill.execution.code_fingerprint import get_code_fingerprint
from factmill.execution.job import Job
from factmill.sql.reuse import reuse_stores
from factmill.sql.store import Store, compute_digest


@dataclass(frozen=True)
class Stage[R]:
    """Call it with a `Job` and the other arguments of `function`. If skipped, it returns None.

    Its row in `stamps` holds the fingerprint on which it last finished and a unique id of that
    execution. Dependent stages hash both, so they run again whenever this stage has run.
    """

    function: Callable[..., R]
    name: str
    inputs: Sequence[str] = ()  # The names of the stages whose results it reads.
    # Given the job, the store and the arguments, it returns every other value that affects the
    # result. A stage without one always runs.
    fingerprint: Callable[..., object] | None = None
    # The SQL file that discards incremental results. It runs if the stage's code has changed or
    # its row in `stamps` was deleted.
    reset_script: str | None = None

    def __call__(self, job: Job, *arguments: object) -> R:
        return run_stage(self, job, *arguments)


class StageRunner(Protocol):
    def __call__[R](self, stage: Stage[R], job: Job, /, *arguments: object) -> R: ...


class StageDecorator(Protocol):
    def __call__[R](self, function: Callable[..., R], /) -> Stage[R]: ...


def define_stage(name: str, **fields: Any) -> StageDecorator:
    """Return a decorator that makes a function the `function` of a `Stage`."""
    return partial(Stage, name=name, **fields)


def run_stage[R](stage: Stage[R], job: Job, *arguments: object) -> R:
    """The function may commit as it goes: until it returns, the stage matches no fingerprint."""
    if stage.fingerprint is None:
        return stage.function(job, *arguments)
    with reuse_stores():
        with job.open_store() as store:
            if (fingerprint := _find_new_fingerprint(stage, job, store, *arguments)) is None:
                return cast(R, None)
            _start_stage(stage, job, store)
        result = stage.function(job, *arguments)
        with job.open_store() as store:
            store.set_fingerprint(stage.name, f"{fingerprint} {uuid4().hex}")
    return result


def is_stale(stage: Stage[Any], job: Job) -> bool:
    """Whether a stage that has a fingerprint would run."""
    with job.open_store() as store:
        return _find_new_fingerprint(stage, job, store) is not None


def _find_new_fingerprint(
    stage: Stage[Any], job: Job, store: Store, *arguments: object
) -> str | None:
    """Return the current fingerprint, or None if the stage has already finished on it."""
    if stage.fingerprint is None:
        return None
    fingerprint = compute_digest(
        get_code_fingerprint(job.layout, stage.function.__module__),
        [store.get_fingerprint(name) for name in stage.inputs],
        stage.fingerprint(job, store, *arguments),
    )
    return (
        None if (store.get_fingerprint(stage.name) or "").startswith(fingerprint) else fingerprint
    )


def _start_stage(stage: Stage[Any], job: Job, store: Store) -> None:
    key, code = f"{stage.name} code", get_code_fingerprint(job.layout, stage.function.__module__)
    is_reusable = store.has_fingerprint(stage.name) and store.get_fingerprint(key) in (None, code)
    with store.transaction():
        if stage.reset_script and not is_reusable:
            store.run(stage.reset_script)
        store.update_fingerprint(key, code)
        store.set_fingerprint(stage.name, None)
