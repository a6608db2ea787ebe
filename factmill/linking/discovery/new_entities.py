"""NIL entities: one id for each name that the KB lacks, shared by its surface forms."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from factmill.ids import PROVISIONAL_PREFIX
from factmill.linking.discovery.ner_spans import PredictedSpan, trim_span
from factmill.linking.discovery.short_names import join_short_names
from factmill.linking.discovery.syntax import build_mask
from factmill.linking.linker import LinkedSpan, Linker
from factmill.linking.names import Match, find_words
from factmill.linking.normalization import normalize_case
from factmill.linking.people import is_whole_name
from factmill.linking.profiles import Profile
from factmill.values import find_values

MIN_CONFIDENCE = 0.15
# From this value, a prediction is confident. It overrides a nested KB name: "John Smith", "Smith".
HIGH_CONFIDENCE = 0.3
# To override a common noun: "optic neuropathy" is a distinct entity, "mild neuropathy" is not.
COMMON_OVERRIDE_CONFIDENCE = 0.6
MAX_SYMBOL_LENGTH = 2  # In letters.
PLURAL = re.compile(r"(?<=[a-z]{3}[^siu])s\Z")

# The KB entity, if any, of which a name with this type is a variant.
FindSimilar = Callable[[str, str], str | None]


class NewEntity(NamedTuple):
    name: str
    type: str
    confidence: float


def build_provisional_id(name: str, entity_type: str = "") -> str:
    """Return a hash of the normalised `name`, and of `entity_type` if `name` is one word."""
    form = normalize_case(name)
    key = f"{form}\x1f{entity_type}" if entity_type and " " not in form else form
    return PROVISIONAL_PREFIX + hashlib.sha256(key.encode()).hexdigest()[:12]


class NewEntityLinker:
    """`common_types` are those whose names are common nouns."""

    def __init__(
        self, linker: Linker, common_types: Collection[str], find_similar: FindSimilar
    ) -> None:
        self.linker, self.common_types, self.find_similar = linker, common_types, find_similar
        self.vocabulary = linker.matcher.vocabulary

    def link_mentions(self, text: str, predictions: Iterable[PredictedSpan]) -> list[LinkedSpan]:
        """Return the mentions of KB entities and of new entities in `text`."""
        spans = list(predictions)
        mentions = self._link_spans(text, spans)
        return _remove_spurious_symbols(text, mentions, spans, self.linker.profile)

    def _link_spans(self, text: str, predictions: list[PredictedSpan]) -> list[LinkedSpan]:
        kb_mentions = self.linker.link_mentions(text)
        by_name: dict[str, list[PredictedSpan]] = defaultdict(list)
        for prediction in self._filter_unknown_spans(text, predictions, kb_mentions):
            by_name[self._build_key(text, prediction)].append(prediction)
        if not by_name:
            return kb_mentions
        entities: dict[str, NewEntity] = {}
        matches: list[Match] = []
        for key, spans in by_name.items():
            entity = _aggregate_spans(text, spans)
            entity_id, source = build_provisional_id(key, entity.type), "tagger"
            is_eligible = entity.type in self.common_types and entity.confidence >= HIGH_CONFIDENCE
            if is_eligible and (similar := self.find_similar(entity.name, entity.type)):
                entity_id, source = similar, "similar"
            else:
                entities[entity_id] = entity
            candidates = [(entity_id, entity.name, "alias")]
            matches += [Match(*span, candidates, source) for span in _find_occurrences(text, spans)]
        profiles = {key: Profile.from_types([e.type], [], e.name) for key, e in entities.items()}
        mentions = self.linker.link_mentions(text, matches, profiles)
        if self.linker.matcher.plurals:
            mentions = join_short_names(
                text, mentions, lambda key: profiles.get(key) or self.linker.profile(key), entities
            )
        return [_attach_entity(m, entities.get(m.entity_id or "")) for m in mentions]

    def _filter_unknown_spans(
        self, text: str, predictions: Iterable[PredictedSpan], kb_mentions: list[LinkedSpan]
    ) -> Iterable[PredictedSpan]:
        """Yield the `predictions` that are above the threshold and are not a KB name or a value."""
        in_name = build_mask(len(text), ((m.start, m.end) for m in kb_mentions))
        splits_name = build_mask(len(text) + 1, ((m.start + 1, m.end) for m in kb_mentions))
        values = find_values(text, self.vocabulary.language)
        in_value = build_mask(len(text), ((value.start, value.end) for value in values))
        for prediction in predictions:
            span = trim_span(text, prediction, self.vocabulary)
            if not span or span.confidence < MIN_CONFIDENCE:
                continue
            start, end, is_common = span.start, span.end, span.type in self.common_types
            is_known = in_name[start] and all(splits_name[start + 1 : end])
            if is_known or splits_name[start] or splits_name[end] or all(in_value[start:end]):
                continue
            name = text[start:end]
            if not is_common and name.islower() and self.vocabulary.is_frequent(name):
                continue
            threshold = COMMON_OVERRIDE_CONFIDENCE if is_common else HIGH_CONFIDENCE
            if span.confidence >= threshold or not any(in_name[start:end]):
                yield span

    def _build_key(self, text: str, span: PredictedSpan) -> str:
        name = text[span.start : span.end]
        return normalize_case(PLURAL.sub("", name) if span.type in self.common_types else name)


def _remove_spurious_symbols(
    text: str,
    mentions: list[LinkedSpan],
    predictions: list[PredictedSpan],
    get_profile: Callable[[str], Profile],
) -> list[LinkedSpan]:
    """Drop the symbols for common nouns, such as the P of "P < 0.05", unless their entity has a
    longer mention, or they have two letters and a confident prediction."""
    spelled_out = {m.entity_id for m in mentions if m.end - m.start > MAX_SYMBOL_LENGTH}
    confident = {text[s.start : s.end] for s in predictions if s.confidence >= HIGH_CONFIDENCE}

    def is_spurious(mention: LinkedSpan) -> bool:
        surface_form = text[mention.start : mention.end]
        is_symbol = len(surface_form) <= MAX_SYMBOL_LENGTH and not surface_form.islower()
        if mention.name or not mention.entity_id or not is_symbol:
            return False
        profile = get_profile(mention.entity_id)
        return (
            profile.has_common_name
            and surface_form.isascii()
            and (surface_form != profile.name or len(surface_form) == 1)
            and mention.entity_id not in spelled_out
            and not (len(surface_form) > 1 and surface_form in confident)
        )

    return [mention for mention in mentions if not is_spurious(mention)]


def _aggregate_spans(text: str, spans: list[PredictedSpan]) -> NewEntity:
    votes: Counter[str] = Counter()
    for prediction in spans:
        votes[prediction.type] += round(100 * prediction.confidence)
    ((name, _),) = Counter(" ".join(text[s.start : s.end].split()) for s in spans).most_common(1)
    confidence = round(max(prediction.confidence for prediction in spans), 2)
    return NewEntity(name, votes.most_common(1)[0][0], confidence)


def _find_occurrences(text: str, spans: list[PredictedSpan]) -> list[tuple[int, int]]:
    """Return the offsets of `spans`, and of every other occurrence of a confident one."""
    confident = {text[s.start : s.end] for s in spans if s.confidence >= HIGH_CONFIDENCE}
    repeats = (occurrence[1:] for occurrence in find_words(sorted(confident), text))
    return sorted({s[:2] for s in spans} | {span for span in repeats if is_whole_name(text, *span)})


def _attach_entity(mention: LinkedSpan, entity: NewEntity | None) -> LinkedSpan:
    if entity is None:
        return mention
    return mention._replace(
        name=entity.name, type=entity.type or None, confidence=entity.confidence
    )
