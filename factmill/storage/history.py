"""history/: the log of runs and of the facts that each changed. It is outside .factmill/."""

import json
import secrets
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from factmill.atomic import write_text
from factmill.errors import InputError
from factmill.layout import Layout


def get_timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def read_json(path: Path) -> dict[str, Any]:
    """Return the JSON object at `path`, or {} if it is missing. Raise InputError if corrupt."""
    if not path.exists():
        return {}
    with suppress(ValueError, RecursionError):
        if isinstance(content := json.loads(path.read_bytes()), dict):
            return content
    raise InputError(f"{path} is damaged. Restore it or delete it.")


@dataclass(frozen=True)
class Run:
    run_id: str
    command: str
    status: Literal["running", "completed", "failed", "interrupted"]
    started_at: str
    finished_at: str | None = None
    model_id: str | None = None
    message: str | None = None
    counts: dict[str, int] = field(default_factory=dict)  # Empty unless the run published.


class History:
    """Write to it only while holding the workspace's lock."""

    def __init__(self, layout: Layout) -> None:
        self.log = layout.history / "runs.jsonl"
        self.changes = layout.history / "changes"

    def read_runs(self) -> list[Run]:
        runs = []
        lines = self.log.read_bytes().splitlines() if self.log.exists() else []
        for number, line in enumerate(lines, start=1):
            try:
                runs += [Run(**json.loads(line))] if line.strip() else []
            except (ValueError, TypeError) as error:
                raise InputError(
                    f"{self.log}, line {number} is damaged ({error}). Restore it or delete it."
                ) from None
        return runs

    def start_run(self, command: str) -> Run:
        """Log and return a new run. Run ids are sequential, independent of the clock."""
        used_ids = [run.run_id for run in self.read_runs()]
        used_ids += [path.stem for path in self.list_change_paths()]
        number = max((int(run_id.partition("-")[0]) for run_id in used_ids), default=0) + 1
        run = Run(f"{number:06d}-{secrets.token_hex(2)}", command, "running", get_timestamp())
        self.save_run(run)
        return run

    def list_runs_including(self, run: Run) -> list[Run]:
        return list({other.run_id: other for other in [*self.read_runs(), run]}.values())

    def save_run(self, run: Run) -> None:
        lines = (json.dumps(asdict(other)) + "\n" for other in self.list_runs_including(run))
        write_text(self.log, "".join(lines))

    def get_change_path(self, run_id: str) -> Path:
        return self.changes / f"{run_id}.parquet"

    def list_change_paths(self) -> list[Path]:
        return sorted(self.changes.glob("[0-9]*.parquet"))
