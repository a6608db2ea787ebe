"""Overlap resolution and disambiguation of a text's name matches."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache
from typing import NamedTuple, Protocol

from factmill.linking.abbreviations import find_abbreviations
from factmill.linking.disambiguation import CandidateSet, EntityIds
from factmill.linking.layout import find_block_boundaries
from factmill.linking.names import Alias, Match, Matcher
from factmill.linking.people import find_short_names, is_whole_name
from factmill.linking.profiles import Profile

DROPPED = "dropped"  # The `source` of a span that is only counted.


class Span(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


class LinkedSpan(NamedTuple):
    start: int
    end: int
    entity_id: str | None
    source: str
    candidates: list[str] | None = None  # Set when several entities have the name.
    # `confidence` is in a link too. The rest are for a new entity or a value.
    # `label` is a recogniser's word for its type.
    label: str | None = None
    name: str | None = None
    type: str | None = None
    confidence: float | None = None
    found_id: str | None = None  # A new entity's id before people's decisions.


class Linker:
    def __init__(
        self, matcher: Matcher, on_choice: Callable[[list[str], EntityIds], None] = lambda *_: None
    ) -> None:
        """`on_choice` receives each ambiguous name's candidates and the text's linked entity
        ids."""
        self.matcher, self.profile, self.on_choice = matcher, matcher.profile, on_choice
        self._get_candidate_set = lru_cache(10_000)(self._build_candidate_set)

    def link_mentions(
        self,
        text: str,
        unknown_names: Iterable[Match] = (),
        new_profiles: Mapping[str, Profile] | None = None,
    ) -> list[LinkedSpan]:
        """`unknown_names` are not in the KB, and `new_profiles` describes their entities. On the
        same span, any other match takes precedence."""

        def get_profile(entity_id: str) -> Profile:
            return (new_profiles or {}).get(entity_id) or self.profile(entity_id)

        boundaries = find_block_boundaries(text)
        recognised = _filter_within_blocks(self._filter_blocked_matches(unknown_names), boundaries)
        matches = _filter_within_blocks(self.matcher.find_matches(text), boundaries)
        mentions = self._disambiguate_matches(
            text, select_longest_spans([*matches, *recognised], len(text))
        )
        if not self.matcher.plurals:
            return mentions
        linked = [(item.start, item.end, item.entity_id) for item in mentions if item.entity_id]
        abbreviations = self._filter_blocked_matches(find_abbreviations(text, linked, get_profile))
        short_names = self._filter_blocked_matches(
            find_short_names(text, linked, get_profile, self.matcher.vocabulary)
        )
        if not (abbreviations or short_names):
            return mentions
        # The document's definitions take precedence over KB names, and those over surnames.
        names = [match for match in matches if match.source == "name"]
        ranked = [*abbreviations, *names, *short_names, *matches, *recognised]
        return self._disambiguate_matches(text, select_longest_spans(ranked, len(text)))

    def _filter_blocked_matches(self, matches: Iterable[Match]) -> list[Match]:
        """A match that had no candidates is selected, since it suppresses overlapping matches."""
        filter_aliases = self.matcher.filter_blocked_aliases
        return [
            match._replace(candidates=candidates) if match.candidates else match
            for match in matches
            if not match.candidates
            or (candidates := filter_aliases(match.candidates, match.candidates[0][1]))
        ]

    def _build_candidate_set(self, candidates: tuple[Alias, ...]) -> CandidateSet:
        return CandidateSet(candidates, self.profile)

    def _disambiguate_matches(self, text: str, matches: list[Match]) -> list[LinkedSpan]:
        mentions: list[LinkedSpan] = []
        ambiguous: dict[int, CandidateSet] = {}
        for start, end, candidates, source in matches:
            if not candidates:
                continue
            entity_id = candidates[0][0]
            if len(candidates) > 1 and any(alias[0] != entity_id for alias in candidates):
                candidate_set = ambiguous[len(mentions)] = self._get_candidate_set(
                    tuple(candidates)
                )
                mentions.append(LinkedSpan(start, end, None, source, candidate_set.listed))
            else:
                mentions.append(LinkedSpan(start, end, entity_id, source))
        if ambiguous:
            linked_ids = frozenset(item.entity_id for item in mentions if item.entity_id)
            for candidate_set in ambiguous.values():
                self.on_choice(candidate_set.listed, linked_ids)
            for index, entity_id in _choose_entities(text, mentions, ambiguous, linked_ids).items():
                mentions[index] = mentions[index]._replace(entity_id=entity_id)
        return mentions


def remove_overlapping_spans[Item: Span](
    additional: Iterable[Item], mentions: Iterable[Span], length: int
) -> list[Item]:
    """Return the spans in `additional` that overlap none in `mentions`."""
    mask = bytearray(length)
    for item in mentions:
        mask[item.start : item.end] = b"\1" * (item.end - item.start)
    return [item for item in additional if mask.find(1, item.start, item.end) < 0]


def _filter_within_blocks(matches: Iterable[Match], boundaries: list[int]) -> list[Match]:
    """No name spans two cells or items."""
    return [
        m for m in matches if bisect_right(boundaries, m.start) == bisect_left(boundaries, m.end)
    ]


def _choose_entities(
    text: str, mentions: list[LinkedSpan], ambiguous: dict[int, CandidateSet], linked_ids: EntityIds
) -> dict[int, str]:
    """Return the entity id of each resolvable ambiguous mention, by its index in `mentions`."""
    type_matches = {
        index: candidate_set.find_by_adjacent_type(text, *mentions[index][:2])
        for index, candidate_set in ambiguous.items()
    }
    qualifier_matches = {
        index: _find_by_qualifier(text, mentions, index, candidate_set)
        for index, candidate_set in ambiguous.items()
    }
    document_matches: dict[EntityIds, EntityIds] = defaultdict(frozenset)
    for index, candidate_set in ambiguous.items():
        if matching_ids := type_matches[index] or qualifier_matches[index]:
            document_matches[candidate_set.ids] |= matching_ids

    @cache
    def choose_entity(
        candidate_set: CandidateSet, by_type: EntityIds, by_qualifier: EntityIds, by_degree: bool
    ) -> str | None:
        constraints = [by_type, by_qualifier, linked_ids, document_matches[candidate_set.ids]]
        return candidate_set.choose_entity(constraints, linked_ids, by_degree=by_degree)

    return {
        index: entity_id
        for index, candidate_set in ambiguous.items()
        # Popularity does not apply inside a longer name, such as "Jack London".
        if (
            entity_id := choose_entity(
                candidate_set,
                type_matches[index],
                qualifier_matches[index],
                is_whole_name(text, *mentions[index][:2]),
            )
        )
    }


def _find_by_qualifier(
    text: str, mentions: list[LinkedSpan], index: int, candidate_set: CandidateSet
) -> EntityIds:
    """Return the candidates that are KB neighbours of the qualifier, as in "London, Ontario"."""
    for following in mentions[index + 1 : index + 2]:
        if following.entity_id and text[mentions[index].end : following.start] == ", ":
            return candidate_set.find_neighbours(following.entity_id)
    return frozenset()


def select_longest_spans[Item: Span](matches: Iterable[Item], length: int) -> list[Item]:
    """Resolve overlaps: keep the longest match, and the first among equals."""
    mask = bytearray(length)
    selected = []
    for match in sorted(matches, key=lambda match: (match.start - match.end, match.start)):
        if mask.find(1, match.start, match.end) < 0:
            mask[match.start : match.end] = b"\1" * (match.end - match.start)
            selected.append(match)
    return sorted(selected, key=lambda match: match.start)
