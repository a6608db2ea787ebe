"""The values that one passage gives a fact's qualifiers, such as the price of an acquisition."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from factmill.temporal.statements import RULE_LOGIT, FactInPassage, Scope
from factmill.values import KINDS, find_values, is_value
from factmill.verification.scoring import Verifier

SLOT = "{value}"
WORD_BEFORE_SLOT = re.compile(r"(\w+) \{value\}")
CLAUSE_END = re.compile(r"[,;]|\band\b")
PER_SHARE = re.compile(r"[ -](?:a|per)[ -]share\b")
MAX_CANDIDATES = 3  # For one qualifier of one fact in one passage.
# The verifier's logit must exceed this: (for a value that follows the same word as the template's
# slot, as in "for $2 billion", for any other).
MIN_LOGITS = (0.0, 2.5)


class Qualifier(NamedTuple):
    """`type` is a kind of value or a type of entity."""

    name: str
    type: str
    template: str


class Candidate(NamedTuple):
    start: int
    end: int
    value_id: str
    value: str


class QualifierValue(NamedTuple):
    qualifier: str
    value_id: str
    value: str
    scope: Scope
    logit: float


def read_qualifier(
    fact: FactInPassage, qualifier: Qualifier, verifier: Verifier | None, language: str
) -> QualifierValue | None:
    """Return the best value in the sentence that states the fact.

    Without a `verifier`, it is the nearest value that follows the same word as the template's slot.
    """
    scope = next(fact.list_scopes())
    text, pair_end = fact.passage.text, fact.passage.mentions[max(scope[:2])].end
    preposition = match[1] if (match := WORD_BEFORE_SLOT.search(qualifier.template)) else ""

    def has_preposition(candidate: Candidate) -> bool:
        return preposition.lower() in text[: candidate.start].lower().split()[-2:]

    candidates = sorted(
        (
            candidate
            for candidate in _list_candidates(fact, scope, qualifier.type.lower(), language)
            if "share" in qualifier.template or not PER_SHARE.match(text, candidate.end)
        ),
        key=lambda candidate: (not has_preposition(candidate), abs(candidate.start - pair_end)),
    )[:MAX_CANDIDATES]
    if not candidates:
        return None
    if verifier:
        premise, hypothesis = fact.build_question(scope, qualifier.template)
        surface_forms = (" ".join(text[start:end].split()) for start, end, *_ in candidates)
        logits = verifier([(premise, hypothesis.replace(SLOT, form)) for form in surface_forms])
    else:
        logits = [RULE_LOGIT]
    values = (
        QualifierValue(qualifier.name, candidate.value_id, candidate.value, scope, logit)
        for logit, candidate in zip(logits, candidates, strict=False)
        if logit > MIN_LOGITS[not has_preposition(candidate)]
    )
    return max(values, key=lambda value: value.logit, default=None)


def _list_candidates(
    fact: FactInPassage, scope: Scope, expected_type: str, language: str
) -> Iterator[Candidate]:
    passage, (start, end) = fact.passage, fact.get_bounds(scope)
    names = [m for m in passage.mentions if not is_value(m.entity_id)]
    if expected_type in KINDS:
        spans = fact.dates if expected_type == "date" else find_values(passage.text, language)
        candidates = [
            Candidate(span.start, span.end, span.value.id, span.value.name)
            for span in spans
            if span.value.kind == expected_type
            and not any(name.start < span.end and span.start < name.end for name in names)
        ]
    else:
        candidates = [
            Candidate(m.start, m.end, m.entity_id, passage.entities[m.entity_id]["name"])
            for m in passage.mentions
            if expected_type in map(str.lower, passage.entities[m.entity_id]["types"])
        ]
    second_start = passage.mentions[max(scope[:2])].start
    for candidate in candidates:
        # In "A, which bought C for $1, has acquired B", the value belongs to the clause of C.
        previous_ids = [m.entity_id for m in names if m.end <= candidate.start]
        follows_other = previous_ids and previous_ids[-1] not in fact.argument_ids
        is_other_clause = follows_other and CLAUSE_END.search(
            passage.text, candidate.end, second_start
        )
        is_argument = candidate.value_id in fact.argument_ids
        if start <= candidate.start < end and not (is_argument or is_other_clause):
            yield candidate
