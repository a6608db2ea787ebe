"""A workspace's health status, computed from its history. It needs no lock."""

from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from factmill.curation.judgements import Judgements
from factmill.errors import InputError
from factmill.layout import Layout
from factmill.storage.history import History, Run
from factmill.storage.registry import Registry
from factmill.summary import format_held_note


@dataclass(frozen=True)
class Status:
    """`problem` is why the tables are stale or unreliable, or None if they are neither."""

    problem: str | None
    age_seconds: float | None
    live_model: str | None
    last_run: Run | None
    last_good_run: Run | None

    @property
    def ok(self) -> bool:
        return self.problem is None

    def to_dict(self) -> dict[str, Any]:
        return {"ok": self.ok, **asdict(self)}


def get_status(layout: Layout, max_age: timedelta | None) -> Status:
    runs = History(layout).read_runs()
    last_run = runs[-1] if runs else None
    if last_run and last_run.status == "running":
        from factmill.storage.lock import is_locked

        last_run = last_run if is_locked(layout) else replace(last_run, status="interrupted")
    last_completed = next((run for run in reversed(runs) if run.status == "completed"), None)
    last_published = next((run for run in reversed(runs) if run.counts), None)
    age, problem = None, None
    if last_completed and last_completed.finished_at:
        age = datetime.now(UTC) - datetime.fromisoformat(last_completed.finished_at)
    if age is None:
        problem = "No run has completed."
    elif not layout.published.exists():
        problem = f"{layout.published.name} is missing."
    elif max_age is not None and age > max_age:
        problem = f"The last good run is older than {max_age}."
    elif last_published and last_published.counts.get("n_held"):
        problem = format_held_note(last_published.counts["n_held"])
    try:
        Judgements.read(layout).check_no_missing_lines()
    except InputError as error:
        problem = str(error)
    live_model = Registry(layout).get_live_model()
    return Status(
        problem=problem,
        age_seconds=None if age is None else age.total_seconds(),
        live_model=live_model.model_id if live_model else None,
        last_run=last_run,
        last_good_run=last_completed,
    )
