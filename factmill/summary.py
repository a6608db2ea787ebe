"""The result of a run."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from factmill.terminal import escape_controls, format_table

LIKELY_SCORE = 0.5  # The decision threshold, for counts, metrics and date extraction.
MIN_VALIDATION_TRIPLES = 30  # With fewer, their average precision is not shown.
NEXT_QUERY = (
    "SELECT head, relation, tail, score FROM facts WHERE NOT in_kb ORDER BY score DESC LIMIT 50"
)


def format_held_note(held_count: int) -> str:
    return (
        f"Records kept from the last good copy of a file that is damaged or gone: {held_count:,}. "
        "Restore the files that the table `skipped` lists, or type "
        "`factmill run --allow-deletions`."
    )


class NewFact(NamedTuple):
    score: float
    head: str
    relation: str
    tail: str


@dataclass(frozen=True)
class Summary:
    """`str()` gives the command line's output."""

    workspace: str
    run_id: str
    seconds: float
    model_id: str | None
    validation_ap: float | None
    n_validation: int
    counts: dict[str, int]  # The n_... columns of `runs`.
    changes: dict[str, int]  # Among the facts that the KB lacked.
    notes: list[str]
    best: list[NewFact]

    def __str__(self) -> str:
        counts = self.counts
        model = self.model_id or "none"
        if self.validation_ap is not None and self.n_validation >= MIN_VALIDATION_TRIPLES:
            model += (
                f", average precision {self.validation_ap:.2f} "
                f"on {self.n_validation:,} validation triples"
            )
        changes = ", ".join(f"{count:,} {change}" for change, count in self.changes.items())
        changes = changes.replace("_kb", " the KB") or "none"
        aligned = f"{counts['n_aligned']:,} of {counts['n_triples']:,} triples align"
        lines = [
            f"Run {self.run_id} took {self.seconds:,.0f} s.",
            f"  Documents  {counts['n_documents']:,} ({counts['n_encoded']:,} passages encoded)",
            f"  Mentions   {counts['n_mentions']:,}",
            f"  Bags       {counts['n_bags']:,} ({aligned})",
            f"  Model      {model}",
            f"  New facts  {counts['n_new_facts']:,}, "
            f"of which {counts['n_likely']:,} score {LIKELY_SCORE} or more",
            f"  Changes    {changes}",
        ]
        if self.notes:
            lines += ["", *map(escape_controls, self.notes)]
        option = "" if Path(self.workspace) == Path.cwd() else f" -w {shlex.quote(self.workspace)}"
        if self.best:
            table = format_table(NewFact._fields, self.best)
            lines += ["", "Best new facts:", table, "", f"Next: factmill review{option}"]
            lines.append(f'  or: factmill sql{option} "{NEXT_QUERY}"')
        else:
            lines += ["", f'Next: factmill sql{option} "FROM relation_coverage"']
        return "\n".join(lines)
