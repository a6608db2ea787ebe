"""The result of `check`."""

from dataclasses import dataclass, field
from typing import Any

from factmill.terminal import escape_controls, format_table

MAX_PROBLEMS_SHOWN = 100
HEADERS = {
    "most_matched": ["text", "entity_id", "name", "n_mentions"],
    "most_ambiguous": ["text", "candidates", "n_mentions", "n_unlinked"],
    "doubtful_links": ["text", "entity_id", "name", "confidence", "n_mentions"],
    "dropped_spans": ["reason", "n_spans", "example"],
    "relations": ["relation", "n_triples", "n_aligned", "n_train", "examples", "template"],
}
TITLES = {
    "most_matched": "Most matched aliases (block a wrong one in kb/blocked.csv):",
    "most_ambiguous": "Most ambiguous aliases:",
    "doubtful_links": "Links most likely to be wrong:",
    "dropped_spans": "Spans that the linker dropped:",
    "relations": "Relations:",
}


@dataclass(frozen=True)
class Report:
    """`str()` gives the command line's output. HEADERS names each table's columns."""

    problems: list[str]
    counts: dict[str, int] = field(default_factory=dict)
    most_matched: list[tuple[Any, ...]] = field(default_factory=list)
    most_ambiguous: list[tuple[Any, ...]] = field(default_factory=list)
    relations: list[tuple[Any, ...]] = field(default_factory=list)
    first_run_seconds: float | None = None
    doubtful_links: list[tuple[Any, ...]] = field(default_factory=list)
    dropped_spans: list[tuple[Any, ...]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        tables = {
            name: [dict(zip(header, row, strict=True)) for row in getattr(self, name)]
            for name, header in HEADERS.items()
        }
        return vars(self) | tables

    def __str__(self) -> str:
        lines = [f"Problems: {len(self.problems):,}"]
        for problem in self.problems[:MAX_PROBLEMS_SHOWN]:
            lines += [f"  {escape_controls(line)}" for line in problem.split("\n")]
        if len(self.problems) > MAX_PROBLEMS_SHOWN:
            lines.append("  --format json lists the rest.")
        if self.counts:
            lines += ["", ", ".join(f"{count:,} {name}" for name, count in self.counts.items())]
        for name, header in HEADERS.items():
            if rows := getattr(self, name):
                lines += ["", TITLES[name], format_table(header, rows)]
        if self.notes:
            lines += ["", *map(escape_controls, self.notes)]
        if self.first_run_seconds is not None:
            minutes = round(self.first_run_seconds / 60) + 1
            lines += ["", f"A first run will take about {minutes:,} min on this machine."]
        return "\n".join(lines)
