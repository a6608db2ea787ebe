"""The verdicts and decisions on disk, and the run that first published each line.

history/seen.json lists the published lines, which distinguishes deleted lines from undone ones.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from factmill.atomic import write_text
from factmill.curation.journal import argsort_by_time, check_symlink_target, parse_time
from factmill.errors import InputError
from factmill.formats.records import InvalidRecord
from factmill.formats.reviews import Decision, Review, read_decisions, read_reviews
from factmill.layout import Layout
from factmill.sql.session import read_sql
from factmill.storage.history import read_json
from factmill.storage.published import fetch_published

# The id of the run that first published each line, by file name and line key.
FirstRuns = dict[str, dict[str, str]]


class MissingJudgementsError(InputError):
    """A file has lost verdicts or decisions that a run has published."""


@dataclass(frozen=True)
class Judgements:
    """`reviews` and `decisions` are sorted by time, each with its line number."""

    layout: Layout
    reviews: list[tuple[int, Review]]
    decisions: list[tuple[int, Decision]]
    faults: list[tuple[str, int | None, str]]  # File, line and reason.
    first_runs: FirstRuns

    @classmethod
    def read(cls, layout: Layout) -> Judgements:
        # Read first, so that a concurrent run cannot list lines that this call has not read.
        first_runs = _read_first_runs(layout)
        reviews, review_faults = _read_journal(layout.reviews, read_reviews, "reviewed_at")
        decisions, decision_faults = _read_journal(layout.identities, read_decisions, "decided_at")
        return cls(layout, reviews, decisions, review_faults + decision_faults, first_runs)

    def get_line_keys(self) -> dict[str, list[str]]:
        """Return each line's key, by file name. The key does not depend on the reason."""
        review_keys = [
            _hash_review(review[:4], parse_time(review.reviewed_at)) for _, review in self.reviews
        ]
        decision_keys = [
            _hash_parts(decision.entity_id, decision.decision, decision.decided_at)
            for _, decision in self.decisions
        ]
        return {self.layout.reviews.name: review_keys, self.layout.identities.name: decision_keys}

    def get_keyed_reviews(self) -> dict[str, Review]:
        """Return the verdicts by a unique key, which does not depend on the reason."""
        counts: Counter[tuple[str, ...]] = Counter()
        keyed = {}
        for _, review in self.reviews:
            counts[parts := (*review[:4], review.reviewed_at)] += 1
            keyed[_hash_parts(*parts, str(counts[parts]))] = review
        return keyed

    def list_first_runs(self) -> list[list[str | None]]:
        """Return the id of the run that first published each verdict and each decision, or None."""
        return [
            list(map(self.first_runs.get(name, {}).get, keys))
            for name, keys in self.get_line_keys().items()
        ]

    def list_active_decisions(self) -> list[Decision]:
        """Return the active decisions in time order. An undo cancels its entity's last one."""
        stacks: dict[str, list[Decision]] = {}
        for _, decision in self.decisions:
            stack = stacks.setdefault(decision.entity_id, [])
            stack[:] = stack[:-1] if decision.decision == "undo" else [*stack, decision]
        active_ids = {id(decision) for stack in stacks.values() for decision in stack}
        return [decision for _, decision in self.decisions if id(decision) in active_ids]

    def check_no_missing_lines(self) -> None:
        for name, keys in self.get_line_keys().items():
            published, path = self.first_runs.get(name, {}), self.layout.root / name
            if not (count := len(published.keys() - set(keys))):
                continue
            state = f"has lost {count:,} of" if path.exists() else "is missing, and with it"
            noun = "verdicts" if path == self.layout.reviews else "decisions"
            faults = [
                f"\n  line {line}: {reason}" for file, line, reason in self.faults if file == name
            ]
            raise MissingJudgementsError(
                f"{path} {state} the {len(published):,} {noun} that have been published. "
                "Nothing was changed. Restore the file, or give them up with "
                f"`factmill run --allow-deletions`.{''.join(faults[:5])}"
            )


def check_published_lines(layout: Layout, *, allow_deletions: bool) -> None:
    """Raise if published lines are missing, unless `allow_deletions`. Requires the lock."""
    judgements = Judgements.read(layout)
    if not allow_deletions:
        judgements.check_no_missing_lines()
        if _get_first_runs_path(layout).exists() or not judgements.first_runs:
            return
    retained = {
        name: {key: first_runs[key] for key in keys if key in first_runs}
        for name, keys in judgements.get_line_keys().items()
        if (first_runs := judgements.first_runs.get(name))
    }
    write_text(_get_first_runs_path(layout), json.dumps(retained, indent=0))


def mark_lines_published(layout: Layout, keys: Iterable[tuple[str, str]], run_id: str) -> None:
    """`keys` are the file and key of each line that this run has published."""
    first_runs = _read_first_runs(layout)
    for name, key in keys:
        first_runs.setdefault(name, {}).setdefault(key, run_id)
    write_text(_get_first_runs_path(layout), json.dumps(first_runs, indent=0))


def _get_first_runs_path(layout: Layout) -> Path:
    return layout.history / "seen.json"


def _read_first_runs(layout: Layout) -> FirstRuns:
    if _get_first_runs_path(layout).exists():
        return read_json(_get_first_runs_path(layout))
    # A workspace of format 1 has no such file, so the runs are derived from its published tables.
    rows = fetch_published(layout, read_sql("reviews/seen_in_format1"))
    run_ids = {_hash_review(row["fields"], row["reviewed_at"]): row["run_id"] for row in rows}
    return {layout.reviews.name: run_ids} if rows else {}


def _hash_review(fields: Sequence[str], time: datetime | None) -> str:
    head, relation, tail, verdict = fields
    timestamp = time.astimezone(UTC).isoformat() if time else verdict
    return _hash_parts(*sorted([head, tail]), relation, timestamp)


def _hash_parts(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def _read_journal[T](
    path: Path, read: Callable[[Path], Iterable[tuple[int, T] | InvalidRecord]], time_field: str
) -> tuple[list[tuple[int, T]], list[tuple[str, int | None, str]]]:
    """Return the valid lines, sorted by `time_field`, and the faults of the others."""
    check_symlink_target(path)
    lines, faults = [], []
    for record in read(path):
        if isinstance(record, InvalidRecord):
            faults.append((path.name, record.line, record.reason))
        else:
            lines.append(record)
    order = argsort_by_time([getattr(line, time_field) for _, line in lines])
    return [lines[index] for index in order], faults
