"""Every mention in one text: KB names, new entities, values and anaphors."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from factmill.execution.job import Job
from factmill.formats.records import Span
from factmill.ids import is_provisional
from factmill.linking.disambiguation import EntityIds
from factmill.linking.discovery.coreference import CoreferenceResolver
from factmill.linking.discovery.ner_spans import PredictedSpan
from factmill.linking.discovery.new_entities import NewEntityLinker
from factmill.linking.discovery.similar import Embed, SimilarNameIndex, extract_stems
from factmill.linking.discovery.values import link_values
from factmill.linking.linker import DROPPED, LinkedSpan, Linker, remove_overlapping_spans
from factmill.linking.names import Matcher
from factmill.linking.passages import Splitter
from factmill.linking.profiles import Profile
from factmill.linking.recognised.lexicon import load_lexicon
from factmill.linking.recognised.linker import EntityLinker
from factmill.linking.recognised.recogniser import Recogniser
from factmill.linking.recognised.traits import Traits, find_traits
from factmill.storage.discovery import TAGGER, MentionDetectionConfig
from factmill.storage.registry import PHRASE_ENCODER
from factmill.tasks.link.decisions import DecisionApplier
from factmill.tasks.link.kb_view import KbView
from factmill.values.relative import find_relative_dates

TextRow = dict[str, Any]  # Of `to_link`.
CandidateIds = tuple[str, ...]
get_offsets = attrgetter("start", "end")
# After a title, so that no name or sentence runs on into the text.
TITLE_SEPARATOR = " .\n\n"


@dataclass(frozen=True)
class LinkScope:
    """What is linked besides the KB's names, and by which stored model."""

    discovery: MentionDetectionConfig = field(default_factory=MentionDetectionConfig)
    model_directory: Path = Path()
    value_kinds: tuple[str, ...] = ()


class Mentions(NamedTuple):
    """The linking results of one text."""

    spans: list[LinkedSpan]  # In order, and then the dropped spans.
    sentences: list[int] | None  # Start offsets, if they were given or computed.
    # Each ambiguous name's candidates, with the entity ids that were linked in the same text.
    choices: dict[CandidateIds, EntityIds]
    traits: dict[str, Traits]  # Of its new entities, by the ids of their names.


class MentionFinder:
    """Components are built lazily."""

    def __init__(self, job: Job, scope: LinkScope, kb: KbView) -> None:
        self.job, self.scope, self.kb = job, scope, kb
        self.splitter = Splitter(job.settings.passages)
        discovery = scope.discovery
        self.resolver = CoreferenceResolver(discovery.genders) if discovery.pronouns else None
        self.decisions = DecisionApplier(kb.lookup)
        self._linker: Linker | None = None
        self._choices: dict[CandidateIds, EntityIds] = {}

    def find_mentions(self, rows: list[TextRow]) -> Iterator[Mentions]:
        """The title is prepended to the text, so its mentions have negative offsets."""
        full_texts = [_build_title_prefix(row) + row["text"] for row in rows]
        linked = list(self.link_names(full_texts, [row["given"] for row in rows]))
        namesake_rows = self.kb.lookup("namesake_ids", {row["content_id"] for row in rows})
        namesake_ids = {
            (row["content_id"], row["entity_id"]): row["namesake_id"]
            for row in namesake_rows.to_pylist()
        }
        resolved_by_text = [
            self._apply_decisions_and_values(
                row, full_text, _apply_namesake_ids(resolved, row["content_id"], namesake_ids)
            )
            for row, full_text, (resolved, _) in zip(rows, full_texts, linked, strict=True)
        ]
        lexicon = load_lexicon(self.job.settings.passages.language)
        if self.resolver:
            all_spans = chain.from_iterable(resolved_by_text)
            self.kb.prefetch_entities(span.entity_id for span in all_spans if span.entity_id)
        for row, full_text, resolved, (spans, choices) in zip(
            rows, full_texts, resolved_by_text, linked, strict=True
        ):
            mentions, sentences = self._add_anaphors(row, full_text, resolved)
            dropped = [item for item in spans if item.source == DROPPED]
            dropped = _shift_mentions(dropped, len(row["text"]) - len(full_text))
            yield Mentions(
                mentions + dropped, sentences, choices, find_traits(full_text, spans, lexicon)
            )

    def link_names(
        self, texts: list[str], given: list[list[TextRow] | None]
    ) -> Iterator[tuple[list[LinkedSpan], dict[CandidateIds, EntityIds]]]:
        """Each text's given mentions of the KB's entities, or else the names that it holds."""
        raw_texts = [text for text, mentions in zip(texts, given, strict=True) if mentions is None]
        linked = self._link_texts(self.kb.get_matcher(raw_texts), raw_texts)
        self.kb.prefetch_entities(span["entity_id"] for spans in given for span in spans or ())
        for mentions in given:
            self._choices = {}
            yield (
                (next(linked) if mentions is None else self._convert_given_mentions(mentions)),
                self._choices,
            )

    def _apply_decisions_and_values(
        self, row: TextRow, full_text: str, mentions: list[LinkedSpan]
    ) -> list[LinkedSpan]:
        """Apply the identity decisions to `mentions`, add the values, and sort by offset."""
        text, shift = row["text"], len(full_text) - len(row["text"])
        mentions = [
            item
            for item in mentions
            if item.source != DROPPED
            if item.end > shift
            or not is_title_only_word(item, full_text[item.start : item.end], text)
        ]
        mentions = self.decisions.apply_decisions(mentions, row["content_id"], full_text)
        mentions += link_values(
            full_text, mentions, self.scope.value_kinds, self.job.settings.passages.language
        )
        mentions += remove_overlapping_spans(
            self._link_relative_dates(row, full_text), mentions, len(full_text)
        )
        return sorted(mentions, key=get_offsets)

    def _link_relative_dates(self, row: TextRow, full_text: str) -> list[LinkedSpan]:
        spans = find_relative_dates(full_text, row.get("date"), self.job.settings.passages.language)
        return [
            LinkedSpan(start, end, value.id, "value", name=value.name, type=value.kind)
            for start, end, value in spans
        ]

    def _add_anaphors(
        self, row: TextRow, full_text: str, mentions: list[LinkedSpan]
    ) -> tuple[list[LinkedSpan], list[int] | None]:
        text, starts, shift = row["text"], row["sentences"], len(full_text) - len(row["text"])
        if self.resolver and mentions:
            starts = self.splitter.find_sentence_starts(
                text, list_linked_spans(_shift_mentions(mentions, -shift)), starts
            )
            full_text_starts = sorted({0, *(start + shift for start in starts)})
            mentions += self.resolver.resolve_anaphors(
                full_text, mentions, full_text_starts, self._get_profile
            )
        return _shift_mentions(sorted(mentions, key=get_offsets), -shift), starts

    def _convert_given_mentions(self, mentions: list[TextRow]) -> list[LinkedSpan]:
        spans = (Span(*item.values()) for item in mentions)
        return [LinkedSpan(*span, "given") for span in spans if span.entity_id in self.kb]

    def _link_texts(self, matcher: Matcher, texts: list[str]) -> Iterator[list[LinkedSpan]]:
        matches = self._match_names(matcher, texts)
        if not (texts and self.scope.discovery.recogniser):
            yield from matches
            return
        linker = self._build_entity_linker(matcher)
        for text, spans in zip(texts, self.recogniser.find_spans(texts), strict=True):
            yield linker.link(text, spans, next(matches))

    def _build_entity_linker(self, matcher: Matcher) -> EntityLinker:
        has_encoder = (self.scope.model_directory / PHRASE_ENCODER).exists()
        embed = (lambda texts: self._embed(texts)) if has_encoder else None
        find_derived = self.kb.find_derived_names if matcher.plurals else lambda keys: {}
        config = self.scope.discovery.linker
        return EntityLinker(config, matcher, find_derived, embed, self._record_choice)

    def _match_names(self, matcher: Matcher, texts: list[str]) -> Iterator[list[LinkedSpan]]:
        """The KB's names, and those that the tagger finds."""
        if self._linker is None or self._linker.matcher is not matcher:
            self._linker = Linker(matcher, self._record_choice)
        if not self.scope.discovery.tagger:
            yield from map(self._linker.link_mentions, texts)
            return
        predictions = list(map(list, self._predict_spans(texts)))
        common_types = self.scope.discovery.common_types
        if common_types and self.job.settings.linking.find_aliases:
            pairs = zip(texts, predictions, strict=True)
            names = {
                text[span.start : span.end]
                for text, spans in pairs
                for span in spans
                if span.type in common_types
            }
            self.kb.prefetch_stems({stem for name in names for stem in extract_stems(name)})
        linker = NewEntityLinker(self._linker, common_types, self._similar_names.find_entity)
        yield from map(linker.link_mentions, texts, predictions, strict=False)

    def _record_choice(self, candidate_ids: list[str], linked_ids: EntityIds) -> None:
        key = tuple(candidate_ids)
        self._choices[key] = self._choices.get(key, frozenset()) | linked_ids

    @cached_property
    def recogniser(self) -> Recogniser:
        return Recogniser(self.job, self.scope.discovery.recogniser)

    def _get_profile(self, item: LinkedSpan) -> Profile:
        if item.name and item.entity_id not in self.kb:
            return Profile.from_types([item.type or item.label or ""], [], item.name)
        return self.kb.profile(item.entity_id or "")

    @cached_property
    def _predict_spans(self) -> Callable[[list[str]], Iterable[Iterable[PredictedSpan]]]:
        from factmill.models.device import choose_device
        from factmill.models.tagger.tagger import Tagger

        tagger = Tagger.from_directory(
            self.scope.model_directory / TAGGER, choose_device(self.job.settings.device)
        )
        return lambda texts: (
            [PredictedSpan(*name) for name in spans] for spans in tagger.predict_spans(texts)
        )

    @cached_property
    def _similar_names(self) -> SimilarNameIndex:
        get_aliases = (
            self.kb.find_aliases_by_stem if self.job.settings.linking.find_aliases else lambda _: []
        )
        return SimilarNameIndex(get_aliases, self.kb.get_types, lambda texts: self._embed(texts))

    @cached_property
    def _embed(self) -> Embed:
        from factmill.models.device import choose_device
        from factmill.models.side.phrases import load_phrase_encoder

        return load_phrase_encoder(
            self.scope.model_directory / PHRASE_ENCODER, choose_device("cpu")
        )


def _apply_namesake_ids(
    mentions: list[LinkedSpan], content_id: str, namesake_ids: dict[tuple[str, str | None], str]
) -> list[LinkedSpan]:
    return [
        mention._replace(
            entity_id=namesake_ids.get((content_id, mention.entity_id), mention.entity_id)
        )
        for mention in mentions
    ]


def list_linked_spans(mentions: list[LinkedSpan]) -> list[Span]:
    """The linked mentions in the text itself."""
    return [
        Span(span.start, span.end, span.entity_id)
        for span in mentions
        if span.entity_id and span.start >= 0
    ]


def is_title_only_word(item: LinkedSpan, surface_form: str, text: str) -> bool:
    """Any word is capitalised in a title, so one word is a new name only if the text agrees."""
    is_new = is_provisional(item.entity_id)
    return is_new and " " not in surface_form and surface_form not in text


def _build_title_prefix(row: TextRow) -> str:
    title: str | None = row["title"]
    if not title or row["given"] is not None or row["text"].lstrip("# \t\r\n").startswith(title):
        return ""
    return title + TITLE_SEPARATOR


def _shift_mentions(mentions: list[LinkedSpan], shift: int) -> list[LinkedSpan]:
    return [span._replace(start=span.start + shift, end=span.end + shift) for span in mentions]
