"""Tokenising a sentence, with each token's role in dating one pair of entities."""

import datetime
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from factmill.temporal.lexicon import TimeLexicon
from factmill.values import Value, ValueSpan, find_values, is_value
from factmill.values.patterns import ENGLISH_NUMBER, ENGLISH_NUMBERS
from factmill.values.relative import find_relative_dates
from factmill.verification.cues import stem_word
from factmill.verification.premises import PassageText

PUNCTUATION_KINDS = dict.fromkeys(",;:()[]\u2014", "boundary")
# A year relative to the preceding date in the passage.
ANAPHORIC_YEAR = re.compile(
    rf"\b(?:(?P<count>\d\d?|a|{ENGLISH_NUMBER}) years? later|the (?P<next>following|next) year"
    r"|(?:that|the) same year|that year)\b",
    re.IGNORECASE,
)
# `find_values` does not parse a number under 1000 as a year.
EARLY_YEARS = re.compile(
    r"(?<=from )(\d{3}) (?:to|until) (?:(\d{3})(?= ?[.,;)] )|(?=1\d{3}\b))"
    r"|(?:(?<=in )|(?<=until ))(\d{3})(?= ?[.,;)](?: |\Z))"
)


class Token(NamedTuple):
    """`kind` is a key of the lexicon's tokens, or: argument, peer, entity, date, word.

    An argument mentions the head or the tail. A peer is another entity with an argument's type.
    """

    start: int
    end: int
    text: str  # In lower case. Empty for a mention or a date.
    kind: str
    is_cue: bool = False  # Whether its stem is in the relation's `cue_stems`.
    value: Value | None = None


@lru_cache(16)  # A passage's facts are read one after another.
def find_dates(text: str, document_date: datetime.date | None) -> list[ValueSpan]:
    """Return the absolute, relative and anaphoric dates that have a year, in order."""
    absolute = [s for s in find_values(text) if s.value.precision not in (None, "day of the year")]
    absolute += [
        ValueSpan(*match.span(group), Value.from_date(int(match[group])))
        for match in EARLY_YEARS.finditer(text + " ")
        for group in (1, 2, 3)
        if match[group]
    ]
    dates = sorted(absolute + find_relative_dates(text, document_date), key=lambda span: span[:2])
    for match in ANAPHORIC_YEAR.finditer(text):
        previous = [span.value.lexical[:4] for span in dates if span.end <= match.start()]
        count = (match["count"] or str(int(bool(match["next"])))).lower()
        parts = [ENGLISH_NUMBERS.get(part, 1) for part in re.findall("[a-z]+", count)]
        if previous and previous[-1].isdecimal() and previous[-1] < "9900":
            year = Value.from_date(int(previous[-1]) + (sum(parts) or int(count)))
            dates = sorted([*dates, ValueSpan(*match.span(), year)], key=lambda span: span[:2])
    return dates


class Tokenizer:
    """For one passage and one pair of entities. `dates` is the result of `find_dates`."""

    def __init__(
        self,
        passage: PassageText,
        dates: list[ValueSpan],
        argument_ids: tuple[str, str],
        cue_stems: frozenset[str],
        lexicon: TimeLexicon,
    ) -> None:
        self.text, self.cue_stems, self.lexicon = passage.text, cue_stems, lexicon
        types = {name for key in argument_ids for name in passage.entities[key]["types"]}
        self.spans = [Token(start, end, "", "date", value=value) for start, end, value in dates]
        for start, end, entity_id, *_ in passage.mentions:
            if entity_id in argument_ids:
                self.spans.append(Token(start, end, "", "argument"))
            elif not is_value(entity_id):
                is_peer = not types.isdisjoint(passage.entities[entity_id]["types"])
                self.spans.append(Token(start, end, "", "peer" if is_peer else "entity"))
        # Where spans overlap, the first and longest is kept, and a mention before a date.
        self.spans.sort(key=lambda span: (span.start, -span.end, span.kind == "date"))

    def split_sentence(self, start: int, end: int) -> list[Token]:
        tokens: list[Token] = []
        for span in self.spans:
            if start <= span.start < end:
                tokens += [*self._split_words(start, span.start), span]
                start = span.end
        return [*tokens, *self._split_words(start, end)]

    def _split_words(self, start: int, end: int) -> Iterator[Token]:
        for match in self.lexicon.token_pattern.finditer(self.text, start, end):
            text = " ".join(match[0].lower().split())
            default = "past" if text.endswith("ed") and match[0].islower() else "word"
            kind = PUNCTUATION_KINDS.get(text) or self.lexicon.kind_by_phrase.get(text, default)
            if match[0] == "May":
                kind = "word"
            yield Token(*match.span(), text, kind, stem_word(text) in self.cue_stems)
