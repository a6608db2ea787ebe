"""The spans of a text's names: the recogniser's, cleaned, and merged with the KB's name matches."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from factmill.linking.discovery.ner_spans import PredictedSpan, trim_span
from factmill.linking.linker import DROPPED, LinkedSpan, Span, select_longest_spans
from factmill.linking.recognised.descriptors import find_titles
from factmill.linking.recognised.entity_classes import (
    CLASS_BY_LABEL,
    LOCATION,
    OTHER,
    PERSON,
    classify_entity,
)
from factmill.linking.recognised.lexicon import Lexicon, build_name_key
from factmill.linking.word_frequency import Vocabulary

# No name spans one of these. A comma stays before a legal form or a generational suffix.
NAME_PART = re.compile(r"(?:[^:;|/()\[\]\n,]|,(?= (?:Inc|Ltd|LLC|Jr|Sr)\b)|(?<=\S)\n(?=\w))+")
# A span that runs on past the end of a sentence, or past an adjective such as "Rostock-based".
RUN_ON = re.compile(r"(?:(?<=[a-z]{4})|(?<=[A-Z]{2}))\. +|-(?:based|born|led|owned|backed) ")
HYPHENATED_PART = re.compile(r"[^-]+")
LOWER_CASE_ENDING = re.compile(r"(?:-[a-z]{3,})+\Z")  # "German-born"
# What may stand between two parts of one person's name: a space, a hyphen, a nickname's quotes.
PERSON_JOINT = re.compile(r"[ -]|\. | [\"\u201c\u2018']|[\"\u201d\u2019'] ")
# The recogniser often starts "J. H. Voss" at its last initial.
INITIAL, LEADING_INITIALS = re.compile(r"[A-Z]\. "), re.compile(r"(?<![\w.])(?:[A-Z]\. )+\Z")
NICKNAME = re.compile(r" [\"\u201c\u2018]([A-Z][\w ]{1,20})[\"\u201d\u2019] ")
SUFFIX = re.compile(r",? ([A-Z][a-zI]{1,2}V?\b\.?)")
DEMONYM = re.compile(r"\b(?:[A-Z][a-z]+ )?([A-Z][a-z]+)\b")
TITLE_CONFIDENCE = 0.9  # Of a title that only its punctuation or its descriptor marks.


@dataclass(frozen=True)
class NameSpan:
    start: int
    end: int
    # Empty if the recogniser saw no name here.
    class_probabilities: dict[str, float] = field(default_factory=dict)
    confidence: float = 1.0
    label: str = ""  # As the recogniser spells it.
    match: LinkedSpan | None = None  # What the name matcher or the tagger found on the same words.

    @property
    def entity_class(self) -> str | None:
        return max(self.class_probabilities, key=self.class_probabilities.__getitem__, default=None)


class SpanMerger:
    """`dropped` has the latest text's dropped spans, each with the reason as its label."""

    def __init__(self, lexicon: Lexicon, vocabulary: Vocabulary) -> None:
        self.lexicon, self.vocabulary = lexicon, vocabulary
        self.dropped: list[LinkedSpan] = []

    def drop_span(self, span: Span, reason: str) -> None:
        self.dropped.append(LinkedSpan(span.start, span.end, None, DROPPED, label=reason))

    def merge_spans(
        self, text: str, recognised: Iterable[NameSpan], matches: Sequence[LinkedSpan]
    ) -> list[NameSpan]:
        """Of overlapping spans the longest is kept, so a KB name inside a longer name is none."""
        self.dropped = []
        cleaned = [part for span in recognised for part in self._clean_span(text, span)]
        names = self._join_person_names(text, cleaned)
        titles = [
            NameSpan(start, end, {OTHER: 1.0}, TITLE_CONFIDENCE, OTHER)
            for start, end in find_titles(text, self.lexicon)
            if text[start:end].lower() not in self.lexicon.calendar_words
        ]
        name_by_offset = {
            index: span for span in titles + names for index in range(span.start, span.end)
        }
        matched = []
        for match in matches:
            if text[match.start : match.end].lower() in self.lexicon.calendar_words:
                self.drop_span(match, "a day or a month")
            elif not (match.name and _overlaps_person(match, name_by_offset)):
                matched.append(_describe_match(match, name_by_offset))
        demonyms = self._find_demonyms(text)
        kept = select_longest_spans([*matched, *names, *titles, *demonyms], len(text))
        kept_spans = {(span.start, span.end) for span in kept}
        for span in matched:
            if (span.start, span.end) not in kept_spans:
                self.drop_span(span, "inside a longer name")
        return kept

    def _clean_span(self, text: str, span: NameSpan) -> Iterator[NameSpan]:
        probabilities: Counter[str] = Counter()
        for label, probability in span.class_probabilities.items():
            probabilities[CLASS_BY_LABEL.get(label, label)] += probability  # type: ignore[assignment]
        span = replace(span, class_probabilities=dict(probabilities))
        words = text[span.start : span.end].split("-")
        is_compound = len(words) == 2 and all(map(self._is_country, words))  # "US-German"
        if run_on := RUN_ON.search(text, span.start, span.end):
            yield from self._clean_span(text, replace(span, end=run_on.start()))
            yield from self._clean_span(text, replace(span, start=run_on.end()))
            return
        for part in (HYPHENATED_PART if is_compound else NAME_PART).finditer(
            text, span.start, span.end
        ):
            start, end = part.span()
            if span.entity_class == PERSON:
                start = self._find_person_start(text, start, end)
            elif ending := LOWER_CASE_ENDING.search(text, start, end):
                end = ending.start()
            trimmed = trim_span(
                text, PredictedSpan(start, end, "", 1), self.vocabulary, is_recognised=True
            )
            name = text[trimmed.start : trimmed.end].lower() if trimmed else ""
            if trimmed and name not in self.lexicon.calendar_words | self.lexicon.titles:
                yield replace(span, start=trimmed.start, end=trimmed.end)
            else:
                self.drop_span(replace(span, start=start, end=end), "a title or a function word")

    def _is_country(self, name: str) -> bool:
        key = build_name_key(name)
        return key in self.lexicon.country_by_demonym or key in self.lexicon.country_by_name

    def _find_person_start(self, text: str, start: int, end: int) -> int:
        """Extend the span over the initials before it, or else skip its leading titles."""
        if INITIAL.match(text, start) and (
            initials := LEADING_INITIALS.search(text, max(start - 12, 0), start)
        ):
            return initials.start()
        while True:
            word, space, _ = text[start:end].partition(" ")
            if not space or word.lower().rstrip(".") not in self.lexicon.titles:
                return start
            start += len(word) + 1

    def _join_person_names(self, text: str, spans: list[NameSpan]) -> list[NameSpan]:
        """The recogniser often starts a new name at a surname, an initial or a nickname."""
        joined: list[NameSpan] = []
        for span in spans:
            previous = joined[-1] if joined and joined[-1].entity_class == PERSON else None
            if previous and span.end <= previous.end:
                continue
            gap = text[previous.end : span.start] if previous else ""
            is_joint = (
                previous
                and PERSON_JOINT.fullmatch(gap)
                and (gap != ". " or text[previous.end - 2 : previous.end - 1] in " .")
            )
            if previous and span.entity_class == PERSON and (is_joint or NICKNAME.fullmatch(gap)):
                span = replace(joined.pop(), end=span.end)
            suffix = SUFFIX.match(text, span.end) if span.entity_class == PERSON else None
            if suffix and suffix[1].lower() in self.lexicon.generational_suffixes:
                is_stop = suffix[1].endswith(("I.", "V."))
                span = replace(span, end=suffix.end() - is_stop)
            joined.append(span)
        return joined

    def _find_demonyms(self, text: str) -> Iterator[NameSpan]:
        for words in DEMONYM.finditer(text):
            for start, end in (words.span(), words.span(1)):
                if build_name_key(text[start:end]) in self.lexicon.country_by_demonym:
                    yield NameSpan(start, end, {OTHER: 1.0}, label=LOCATION)
                    break


def _overlaps_person(match: LinkedSpan, name_by_offset: dict[int, NameSpan]) -> bool:
    """The recogniser bounds a person's name better than the tagger does."""
    names = (name_by_offset.get(offset) for offset in range(match.start, match.end))
    is_person = classify_entity([match.type or ""], {}) == PERSON
    return is_person and any(name and name.entity_class == PERSON for name in names)


def _describe_match(match: LinkedSpan, name_by_offset: dict[int, NameSpan]) -> NameSpan:
    """A match takes the class of a recognised name that covers at least half of it."""
    for name in (name_by_offset.get(match.start), name_by_offset.get(match.end - 1)):
        overlap = min(name.end, match.end) - max(name.start, match.start) if name else 0
        if name and 2 * overlap > match.end - match.start:
            return replace(name, start=match.start, end=match.end, match=match)
    return NameSpan(match.start, match.end, match=match)
