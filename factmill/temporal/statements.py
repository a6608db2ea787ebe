"""What one passage states about when a fact held."""

import datetime
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from factmill.linking.passages import PassageMention
from factmill.temporal.lexicon import TimeLexicon
from factmill.temporal.rules import Claim, SentenceRules
from factmill.temporal.tokens import Tokenizer, find_dates
from factmill.temporal.wording import RelationWording
from factmill.values import Value, ValueSpan
from factmill.verification.premises import PassageText, Question
from factmill.verification.scoring import Verifier
from factmill.verification.templates import fill_template

# The verifier's logit must exceed this, by claim kind: (if `is_certain`, otherwise).
MIN_LOGITS = {"interval": (-3.0, 3.0), "point": (-1.0, 3.0), "ended": (-3.0, 3.0)}
RULE_LOGIT = 1.5  # Of a claim that is accepted with no verifier.
MAX_CLAIMS = 6  # For one fact in one passage.
PREMISE_MARGIN = 250  # Characters that a premise keeps on each side of the pair.
# The verifier takes an interim chair for no chair, so a premise omits the word.
INTERIM = re.compile(r"\b(?:interim|caretaker) ")


class Statement(NamedTuple):
    """`kind` is "period", "current" or "plan". `start` and `end` are its offsets in the passage."""

    kind: str
    head_mention: int
    tail_mention: int
    start: int
    end: int
    logit: float
    valid_from: str | None
    valid_to: str | None
    ended: bool


class Scope(NamedTuple):
    """A sentence to read, and the pair's mentions in or before it."""

    head_mention: int
    tail_mention: int
    sentence_start: int
    sentence_end: int
    is_supporting: bool  # Whether the scorer found the fact in it.


class FactInPassage(NamedTuple):
    passage: PassageText
    argument_ids: tuple[str, str]
    supporting_pair: tuple[int, int] | None  # The indexes of the mentions that state the fact.
    wording: RelationWording
    document_date: datetime.date | None

    @property
    def dates(self) -> list[ValueSpan]:
        return find_dates(self.passage.text, self.document_date)

    def list_scopes(self) -> Iterator[Scope]:
        """Yield the supporting sentence, and then the others that mention both entities."""
        mentions, seen = self.passage.mentions, set()
        heads, tails = (
            [index for index, mention in enumerate(mentions) if mention.entity_id == key]
            for key in self.argument_ids
        )
        pairs = [
            (h, t) for h in heads for t in tails if mentions[h].sentence == mentions[t].sentence
        ]
        pairs.sort(key=lambda pair: abs(mentions[pair[0]].start - mentions[pair[1]].start))
        for pair in filter(None, [self.supporting_pair, *pairs]):
            if (last := mentions[max(pair)]).sentence not in seen:
                seen.add(last.sentence)
                bounds = last.sentence_start, last.sentence_end
                yield Scope(*pair, *bounds, pair == self.supporting_pair)

    def build_question(self, scope: Scope, template: str) -> Question:
        passage = self.passage
        head, tail = passage.mentions[scope.head_mention], passage.mentions[scope.tail_mention]
        hypothesis = fill_template(template, passage.get_name(head), passage.get_name(tail))
        premise = passage.build_layout_premise(head, tail) or self._build_premise(scope, head, tail)
        return " ".join(INTERIM.sub("", premise).split()), hypothesis

    def get_bounds(self, scope: Scope) -> tuple[int, int]:
        """Return the offsets of the text that states something about `scope`."""
        first, second = sorted(self.passage.mentions[index] for index in scope[:2])
        start = max(first.sentence_start, first.start - PREMISE_MARGIN)
        last_offset = max(second.end, scope.sentence_start)
        return start, min(scope.sentence_end, last_offset + PREMISE_MARGIN)

    def _build_premise(self, scope: Scope, head: PassageMention, tail: PassageMention) -> str:
        """Return the text of `scope`, with names substituted for `head` and `tail`."""
        (offset, end), parts = self.get_bounds(scope), []
        for mention in sorted([head, tail]):
            parts.append(self.passage.text[offset : mention.start])
            parts.append(self.passage.render_mention(mention))
            offset = mention.end
        return "".join([*parts, self.passage.text[offset:end]])


class StatementReader:
    """Without a `verifier`, only the claims with `is_certain` are kept."""

    def __init__(self, lexicon: TimeLexicon, verifier: Verifier | None) -> None:
        self.lexicon, self.verifier = lexicon, verifier

    def read_statements(self, facts: list[FactInPassage]) -> list[list[Statement]]:
        proposals = [list(self._propose_claims(fact))[:MAX_CLAIMS] for fact in facts]
        questions = [
            fact.build_question(scope, _build_template(fact.wording, claim))
            for fact, claims in zip(facts, proposals, strict=True)
            for scope, claim in claims
            if claim.kind in MIN_LOGITS
        ]
        logits = iter(self.verifier(questions) if self.verifier else [math.nan] * len(questions))
        return [
            _select_statements(fact, claims, logits)
            for fact, claims in zip(facts, proposals, strict=True)
        ]

    def _propose_claims(self, fact: FactInPassage) -> Iterator[tuple[Scope, Claim]]:
        passage, wording, lexicon = fact.passage, fact.wording, self.lexicon
        tokenizer = Tokenizer(passage, fact.dates, fact.argument_ids, wording.cue_stems, lexicon)

        def build_rules(scope: Scope) -> SentenceRules:
            tokens = tokenizer.split_sentence(scope.sentence_start, scope.sentence_end)
            mention_starts = [passage.mentions[index].start for index in scope[:2]]
            return SentenceRules(passage.text, tokens, mention_starts, wording, lexicon)

        scopes = list(fact.list_scopes())
        scope_starts = {scope.sentence_start for scope in scopes}
        for scope in scopes:
            rules = build_rules(scope)
            claims = rules.list_claims()
            is_future = any(_is_after(claim.valid_from, fact.document_date) for claim in claims)
            if rules.is_plan() or is_future:
                if scope.is_supporting:
                    yield scope, Claim("plan", True)
                continue
            claims = [c for c in claims if not _is_after(c.valid_to, fact.document_date)]
            if not fact.document_date and rules.is_current():  # "She is the chair until 2030."
                claims = [c for c in claims if c.kind != "interval" or c.valid_from]
            if scope.is_supporting:
                yield from ((scope, claim) for claim in claims)
                is_open = wording.can_end and not any(claim.is_ended for claim in claims)
                if is_open and rules.is_current():
                    yield scope, Claim("current", True)
            elif fact.supporting_pair or any(claim.is_ended for claim in claims):
                # The scorer has not found the fact here, so the verifier must.
                yield from ((scope, _require_verifier(claim)) for claim in claims)
            next_scope = _find_next_sentence(passage, scope)
            if wording.can_end and next_scope and next_scope.sentence_start not in scope_starts:
                for claim in build_rules(next_scope).list_claims():
                    is_usable = claim.kind == "ended" or (
                        claim.kind == "point" and claim.is_certain
                    )
                    date = claim.valid_to or claim.valid_from
                    if is_usable and not _is_after(date, fact.document_date):
                        yield next_scope, claim


def _require_verifier(claim: Claim) -> Claim:
    return claim if claim.kind == "ended" else claim._replace(is_certain=False)


def _find_next_sentence(passage: PassageText, scope: Scope) -> Scope | None:
    """Return the sentence after `scope`. If it has no mention, it ends at the next full stop."""
    start = len(passage.text) - len(passage.text[scope.sentence_end :].lstrip())
    if start == len(passage.text):
        return None
    ends = [
        m.sentence_end for m in passage.mentions if scope.sentence_end <= m.sentence_start <= start
    ]
    stop = passage.text.find(". ", start) + 1 or len(passage.text)
    return Scope(*scope[:2], start, min(ends, default=stop), False)


def _is_after(value: Value | None, document_date: datetime.date | None) -> bool:
    return bool(value and document_date and value.lexical.rstrip("X") > document_date.isoformat())


def _build_template(wording: RelationWording, claim: Claim) -> str:
    if claim.kind == "ended":
        return wording.ended_template
    return f"{wording.past_template} {claim.phrase}".rstrip()


def _select_statements(
    fact: FactInPassage, claims: list[tuple[Scope, Claim]], logits: Iterator[float]
) -> list[Statement]:
    statements = []
    for scope, claim in claims:
        logit = next(logits) if claim.kind in MIN_LOGITS else math.nan
        if math.isnan(logit):
            is_kept, logit = claim.is_certain, RULE_LOGIT
        else:
            is_kept = logit > MIN_LOGITS[claim.kind][not claim.is_certain]
        if is_kept:
            kind = "period" if claim.kind in MIN_LOGITS else claim.kind
            start, end = (v.lexical if v else None for v in (claim.valid_from, claim.valid_to))
            location = (*scope[:2], *fact.get_bounds(scope))
            statements.append(Statement(kind, *location, logit, start, end, claim.is_ended))
    return statements
