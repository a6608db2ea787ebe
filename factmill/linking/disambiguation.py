"""Disambiguation of a name that several entities share."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from heapq import nlargest

from factmill.linking.names import Alias
from factmill.linking.profiles import Profile

# The words next to a name that may say what it is: "the planet Mercury", "Paris, the city".
TYPE_WORD_BEFORE = re.compile(r"(\w+)(?: of)?\W{1,3}\Z")
TYPE_WORD_AFTER = re.compile(r"\W{1,3}(?:is )?(?:an? |the )?(\w+)")
# The ratio of KB degrees (plus one) at which an entity dominates the other candidates. It is higher
# for people: texts often mention an obscure person, but seldom an obscure "London".
POPULARITY_RATIO, PERSON_POPULARITY_RATIO = 3, 10
MIN_DEGREE = 3

EntityIds = frozenset[str]


class CandidateSet:
    """The entities that share one name, indexed by type token."""

    def __init__(self, candidates: Iterable[Alias], get_profile: Callable[[str], Profile]) -> None:
        self.profiles = {alias[0]: get_profile(alias[0]) for alias in candidates}
        self.ids = frozenset(self.profiles)
        self.listed = sorted(self.ids)
        self.primary_name_ids = frozenset(alias[0] for alias in candidates if alias[2] == "name")
        self.by_type_token: dict[str, set[str]] = defaultdict(set)
        for entity_id, profile in self.profiles.items():
            for token in profile.type_tokens:
                self.by_type_token[token].add(entity_id)

    def find_by_adjacent_type(self, text: str, start: int, end: int) -> EntityIds:
        """Return the candidates that have a type token adjacent to text[start:end]."""
        sides = (
            TYPE_WORD_BEFORE.search(text[max(start - 40, 0) : start]),
            TYPE_WORD_AFTER.match(text, end, end + 40),
        )
        id_sets = (self.by_type_token.get(side[1].lower(), ()) for side in sides if side)
        return frozenset().union(*id_sets)

    def find_neighbours(self, entity_id: str) -> EntityIds:
        return frozenset(key for key in self.ids if entity_id in self.profiles[key].neighbours)

    def choose_entity(
        self, constraints: Iterable[EntityIds], linked_ids: EntityIds, *, by_degree: bool
    ) -> str | None:
        """Each of `constraints` narrows the candidates, unless it excludes all. Ties are broken
        by KB neighbours in `linked_ids`, then by dominant degree, then by primary name."""
        remaining = self.ids
        for constraint in constraints:
            remaining = remaining & constraint or remaining
        by_degree = by_degree and remaining.isdisjoint(linked_ids)
        overlaps = {key: len(self.profiles[key].neighbours & linked_ids) for key in remaining}
        highest = max(overlaps.values())
        remaining = frozenset(key for key in remaining if overlaps[key] == highest)
        for subset in (remaining, remaining & self.primary_name_ids or remaining):
            if len(subset) == 1:
                return min(subset)
            if by_degree and (dominant := self._find_dominant_entity(subset)):
                return dominant
        return None

    def _find_dominant_entity(self, ids: EntityIds) -> str | None:
        degrees = ((len(self.profiles[key].neighbours), key) for key in ids)
        (highest, best), (second, _) = nlargest(2, degrees)
        ratio = PERSON_POPULARITY_RATIO if self.profiles[best].is_person else POPULARITY_RATIO
        return best if _has_dominant_degree(highest, second, ratio) else None


def has_dominance_changed(counts: Sequence[Sequence[int]]) -> bool:
    """Whether dominance differs before and after. `counts` has each entity's old and new degree."""
    return any(
        _has_dominant_degree(one[0], other[0], ratio)
        != _has_dominant_degree(one[1], other[1], ratio)
        for one in counts
        for other in counts
        for ratio in (POPULARITY_RATIO, PERSON_POPULARITY_RATIO)
    )


def _has_dominant_degree(highest: int, second: int, ratio: int) -> bool:
    return highest >= MIN_DEGREE and highest + 1 >= ratio * (second + 1)
