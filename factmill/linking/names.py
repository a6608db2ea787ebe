"""Finds every occurrence of the KB's names in a text. An Aho-Corasick automaton finds the names'
keys in the stemmed text, and each hit is compared with the aliases that have that key."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick, Implementation

from factmill.linking.keys import KeyBuilder
from factmill.linking.match_levels import MatchLevel, NameComparer
from factmill.linking.normalization import SEPARATORS, is_inside_word, normalize_case
from factmill.linking.profiles import EMPTY_PROFILE, Profile

# Words that show a sentence to be German, Dutch or Scandinavian, where "Berlins" is "of Berlin".
GERMANIC = re.compile(r" (?:ist|und|das|eine?|nicht|wurde|sind|im|mit|het|een|och|är|og|til) ")
SOURCES = dict.fromkeys(MatchLevel, "name") | {
    MatchLevel.PLURAL: "plural",
    **dict.fromkeys([MatchLevel.VARIANT, MatchLevel.INFLECTED, MatchLevel.GENITIVE], "variant"),
}

# An entity's id, the text, and its role: name, alias or blocked. A plain tuple, since there may be
# millions.
Alias = tuple[str, str, str]
# The mentions found so far: start, end and entity id.
Linked = Sequence[tuple[int, int, str]]


class Match(NamedTuple):
    start: int
    end: int
    candidates: list[Alias]
    source: str = "name"


class FormMatch(NamedTuple):
    """The context-independent candidates of a surface form."""

    candidates: list[Alias]
    level: MatchLevel
    may_be_word: bool  # Its lower-case form is a common word that matches no candidate.


class Matcher:
    """The result never depends on the order of the aliases."""

    def __init__(
        self,
        aliases: Iterable[Alias],
        *,
        plurals: bool,
        language: str = "en",
        profile: Callable[[str], Profile] = lambda _: EMPTY_PROFILE,
    ) -> None:
        """`plurals` is whether a name may take an ending."""
        self.plurals, self.profile = plurals, profile
        self.comparer = NameComparer(language, endings=plurals)
        self.vocabulary = self.comparer.vocabulary
        self._keys = KeyBuilder(language)
        self._match_form = lru_cache(200_000)(self._find_closest_aliases)
        self.blocked: set[tuple[str, str]] = set()
        # Nearly every key has one alias, so a list for each would waste time and memory.
        self._first_aliases: dict[str, Alias] = {}
        self._further_aliases: dict[str, list[Alias]] = {}
        # The separators that are part of a name, before and after its words: ".NET", "Inc.".
        self._affixes: dict[str, set[tuple[str, str]]] = {}
        self._index_aliases(aliases)
        # In sorted order, a large automaton is built a third sooner.
        self.keys = sorted(self._first_aliases)
        implementation = Implementation.ContiguousNFA if len(self.keys) > 100_000 else None
        self.automaton = AhoCorasick(self.keys, store_patterns=False, implementation=implementation)

    def find_matches(self, text: str) -> Iterator[Match]:
        """Yield each whole-word occurrence of a form of an alias. Matches may overlap."""
        has_case = not text.islower()
        for key, start, end in self._find_keys(text):
            if key in self._affixes:
                start, end = self._extend_span(text, start, end, key)
            if (form_match := self._match_form(key, text[start:end], has_case)) is None:
                continue
            candidates, match_level, may_be_word = form_match
            if may_be_word and self.vocabulary.is_sentence_initial_word(
                text, start, end, min(alias[1] for alias in candidates)
            ):
                continue
            if match_level != MatchLevel.GENITIVE or GERMANIC.search(
                text, max(start - 80, 0), end + 80
            ):
                yield Match(start, end, candidates, SOURCES[match_level])

    def has_match(self, text: str) -> bool:
        """Whether `text` contains the key of an alias. It has no false negatives."""
        hits = self.automaton.find_matches_as_indexes(self._keys.build_text_key(text))
        return bool(hits) and any(self._find_keys(text))

    def filter_blocked_aliases(self, candidates: list[Alias], surface_form: str) -> list[Alias]:
        """Remove the `candidates` whose alias text or `surface_form` is blocked."""
        if not self.blocked:
            return candidates
        return [
            alias
            for alias in candidates
            if self.blocked.isdisjoint(
                (entity_id, normalize_case(text))
                for entity_id in ("", alias[0])
                for text in (alias[1], surface_form)
            )
        ]

    def _index_aliases(self, aliases: Iterable[Alias]) -> None:
        for alias in aliases:
            if alias[2] == "blocked":
                self.blocked.add((alias[0], normalize_case(alias[1])))
                continue
            for name, key in self._keys.iter_alias_keys(alias[1]):
                if self._first_aliases.setdefault(key, alias) is not alias:
                    self._further_aliases.setdefault(key, []).append(alias)
                if (core := name.strip(SEPARATORS + " ")) != name:
                    before, _, after = name.partition(core)
                    self._affixes.setdefault(key, set()).add((before, after))

    def _find_keys(self, text: str) -> Iterator[tuple[str, int, int]]:
        """Yield each key that is aligned with word boundaries, and its offsets in `text`."""
        for start_range, stems, bounds, offsets in self._keys.iter_chunks(text):
            for index, first, last in self.automaton.find_matches_as_indexes(
                stems, overlapping=True
            ):
                if bounds[token := bisect_right(bounds, first) - 1] != first:
                    continue
                after, start = bisect_left(bounds, last, token), offsets[2 * token + 1]
                if bounds[after] == last and start in start_range:
                    yield self.keys[index], start, offsets[2 * after]

    def _extend_span(self, text: str, start: int, end: int, key: str) -> tuple[int, int]:
        spans = [
            (start - len(before), end + len(after))
            for before, after in self._affixes[key]
            if text.endswith(before, 0, start) and text.startswith(after, end)
        ]
        ranked_spans = [
            (form_match.level, first - last, first, last)
            for first, last in [(start, end), *spans]
            if (form_match := self._match_form(key, text[first:last], True))
        ]
        return min(ranked_spans)[2:] if ranked_spans else (start, end)

    def _find_closest_aliases(
        self, key: str, surface_form: str, has_case: bool
    ) -> FormMatch | None:
        ranked: dict[MatchLevel, list[Alias]] = {}
        for alias in dict.fromkeys([self._first_aliases[key], *self._further_aliases.get(key, ())]):
            match_level = self.comparer.compare_names(
                surface_form, alias[1], self.profile(alias[0])
            )
            if match_level is not None and not (
                surface_form.islower()
                and self._is_common_word(surface_form, alias, has_case=has_case)
            ):
                ranked.setdefault(match_level, []).append(alias)
        if not ranked or not (
            candidates := self.filter_blocked_aliases(ranked[min(ranked)], surface_form)
        ):
            return None
        may_be_word = (
            surface_form.istitle()
            and surface_form.isalpha()
            and all(self._is_common_word(surface_form.lower(), alias) for alias in candidates)
            # In a KB that is all in capitals, LONDON is still London.
            and not any(
                alias[1].isupper() and self.profile(alias[0]).has_proper_name
                for alias in candidates
            )
        )
        return FormMatch(candidates, min(ranked), may_be_word)

    def _is_common_word(self, surface_form: str, alias: Alias, *, has_case: bool = True) -> bool:
        """If `has_case` is false, the text is all lower case, so case is not evidence."""
        if alias[1].islower():
            return False
        profile = self.profile(alias[0])
        if profile.has_proper_name and not has_case:
            return self.vocabulary.is_function_word(surface_form)
        return self.vocabulary.is_common_word(surface_form, alias[1], profile)


def find_words(words: list[str], text: str) -> Iterator[tuple[str, int, int]]:
    """Yield each exact whole-word occurrence of `words` in `text`."""
    if words:
        for index, start, end in AhoCorasick(words).find_matches_as_indexes(text, overlapping=True):
            if not (is_inside_word(text, start) or is_inside_word(text, end)):
                yield words[index], start, end
