"""The KB entity of which an unseen common noun is a variant: "hepatic injury", "liver injury"."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from heapq import nlargest
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from factmill.linking.names import Alias
from factmill.linking.normalization import normalize_case, normalize_name

STEM = re.compile(r"([^\W_]{4,6})[^\W_]*")
MAX_ALIASES_PER_STEM = 2000  # A stem of more aliases than this generates no candidates.
MAX_CANDIDATES = 3
MIN_OVERLAP = 1 / 3  # The Jaccard index of two names' stems.
MIN_SIMILARITY = 0.9
MIN_MARGIN = 0.02  # Over the nearest name of any other entity.

Embed = Callable[[Sequence[str]], NDArray[np.float32]]


def extract_stems(name: str) -> set[str]:
    """Return the blocking keys: `name` is compared only with aliases that share one."""
    return set(STEM.findall(normalize_name(name)))


class SimilarNameIndex:
    """`get_aliases` returns the aliases that have a stem, or none if there are too many."""

    def __init__(
        self,
        get_aliases: Callable[[str], Iterable[Alias]],
        get_types: Callable[[str], list[str]],
        embed: Embed,
    ) -> None:
        self.get_aliases, self.get_types, self.embed = get_aliases, get_types, embed
        self.find_entity = lru_cache(100_000)(self._find_entity)

    def _find_entity(self, name: str, entity_type: str) -> str | None:
        if not (candidates := self._list_candidates(name, entity_type)):
            return None
        vectors = self.embed([name, *(alias[1] for alias in candidates)])
        vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        nearest: dict[str, float] = defaultdict(float)
        for alias, similarity in zip(candidates, vectors[1:] @ vectors[0], strict=True):
            nearest[alias[0]] = max(nearest[alias[0]], float(similarity))
        best, second = nlargest(2, [*nearest.values(), 0.0])
        if best < MIN_SIMILARITY or best - second < MIN_MARGIN:
            return None
        return max(nearest, key=nearest.__getitem__)

    def _list_candidates(self, name: str, entity_type: str) -> list[Alias]:
        """Return the aliases of `entity_type` with the highest stem overlap and equal numbers."""
        name_stems, numbers = extract_stems(name), re.findall(r"\d+", name)
        stem_counts = Counter(alias for stem in name_stems for alias in self.get_aliases(stem))
        overlaps = {
            alias: count / len(name_stems | extract_stems(alias[1]))
            for alias, count in stem_counts.items()
        }
        ranked = sorted(stem_counts, key=lambda alias: (-overlaps[alias], alias))
        compatible = (
            alias
            for alias in ranked
            if overlaps[alias] >= MIN_OVERLAP
            and (not entity_type or entity_type in self.get_types(alias[0]))
            and re.findall(r"\d+", alias[1]) == numbers
            # The matcher has already rejected an identical alias.
            and normalize_case(alias[1]) != normalize_case(name)
        )
        return list(islice(compatible, MAX_CANDIDATES))
