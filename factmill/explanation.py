"""The result of `explain`: a fact's score and evidence, or the stage that dropped it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from factmill.terminal import escape_controls

ResultRow = dict[str, Any]
BRACKETS = {"head": "[{}]", "tail": "{{{}}}", "": "{}"}


def split_segments(evidence: ResultRow) -> list[tuple[str, str]]:
    """Split the text of `evidence` into segments, each with its role: head, tail or ""."""
    spans = {
        role: range(evidence[f"{role}_start"], evidence[f"{role}_end"]) for role in ("head", "tail")
    }
    ends = {end for span in spans.values() for end in (span.start, span.stop)}
    return [
        (evidence["text"][start:end], next((role for role in spans if start in spans[role]), ""))
        for start, end in pairwise(sorted({0, len(evidence["text"]), *ends}))
    ]


def highlight_mentions(evidence: ResultRow) -> str:
    """Return the text of `evidence` with its mentions marked: [She = Curie], {Warsaw}."""
    marked = ""
    for text, role in split_segments(evidence):
        name = evidence.get(f"{role}_stands_for")
        marked += BRACKETS[role].format(f"{text} = {name}" if name else text)
    return escape_controls(" ".join(marked.split()))


def format_period(period: ResultRow) -> str:
    """
    >>> format_period({"valid_from": "1975", "valid_to": None, "ended": True})
    'from 1975, ended'
    """
    end = f"until {period['valid_to']}" if period["valid_to"] else "ended" * period["ended"]
    return ", ".join(filter(None, [period["valid_from"] and f"from {period['valid_from']}", end]))


@dataclass(frozen=True)
class Explanation:
    """`fact` is the row of `facts`. If it is None, `lost_at` names the stage that dropped it.

    For a low score, `passage` is the one in which the two entities are closest. `verdict_problem`
    says why a verdict on the fact does not apply. `periods`, `time_evidence` and `qualifiers` are
    the fact's rows of `fact_periods`, `time_evidence` and `fact_qualifiers`.
    """

    head: ResultRow  # entity_id, name, types
    relation: str
    tail: ResultRow
    fact: ResultRow | None
    evidence: list[ResultRow]
    lost_at: str | None
    reason: str | None
    passage: ResultRow | None = None
    verdict_problem: str | None = None
    periods: list[ResultRow] = field(default_factory=list)
    time_evidence: list[ResultRow] = field(default_factory=list)
    qualifiers: list[ResultRow] = field(default_factory=list)

    def __str__(self) -> str:
        return "\n".join(map(escape_controls, self._iter_lines()))

    def _iter_lines(self) -> Iterator[str]:
        yield f"[{self.head['name']}] {self.relation} {{{self.tail['name']}}}"
        for entity in (self.head, self.tail):
            types = ", ".join(entity["types"]) or "no type"
            yield f"  {entity['name']} ({entity['entity_id']}): {types}"
        if fact := self.fact:
            parts = {"text": fact["text_score"], "prior": fact["prior_score"]}
            components = ", ".join(f"{name} {v:.3f}" for name, v in parts.items() if v is not None)
            flags = ["in the KB" if fact["in_kb"] else fact["status"]]
            flags += [name for name in ("conflict", "provisional", "automatic") if fact[name]]
            yield f"Score {fact['score']:.3f} ({components or 'unsupported'}); {', '.join(flags)}"
            yield from self._describe_time(fact)
        if self.lost_at:
            yield f"Not found: {self.lost_at}. {self.reason}"
        if self.verdict_problem:
            yield self.verdict_problem
        if row := self.passage:
            yield from ("", f"{row['doc_id']} (the closest passage)")
            yield f"  {highlight_mentions(row)}"
        for row in self.evidence:
            score = "as reviewed" if row["score"] is None else f"{row['score']:.3f}"
            yield from ("", f"{row['doc_id']} ({score})", f"  {highlight_mentions(row)}")
            if row["alias"]:
                alias_note = f"{row['phrase']!r} is near the alias {row['alias']!r}"
                yield f"  {alias_note} ({row['alias_similarity']:.2f})"

    def _describe_time(self, fact: ResultRow) -> Iterator[str]:
        if fact["n_sources"]:
            counts = f"Documents: {fact['n_documents']}; sources: {fact['n_sources']}"
            dates = dict.fromkeys(str(fact[f"{end}_reported"]) for end in ("first", "last"))
            yield counts + f"; reported {' to '.join(dates)}" * bool(fact["first_reported"])
        for period in self.periods:
            origin = f"; succeeded by {period['successor']}" if period["successor"] else ""
            yield f"Time: {format_period(period)}{origin}{' (reviewed)' * period['reviewed']}"
        for row in self.time_evidence:
            yield f"  {row['doc_id']} ({format_period(row)}): {' '.join(row['text'].split())}"
        if fact["end_proposed"]:
            yield "The KB holds it as current. Accept it to confirm its end."
        for row in self.qualifiers:
            yield f"{row['qualifier']}: {row['value']} ({row['score']:.3f}, {row['doc_id']})"
