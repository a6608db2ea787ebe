"""An entity's KB attributes, and what its types imply about the capitalisation of its name."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from factmill.linking.languages import load_word_lists

WORDS = load_word_lists("entities")
PROPER_TYPE_TOKENS = WORDS["person_types"] | WORDS["place_types"] | WORDS["other_proper_types"]
THING_TYPE_TOKENS = (PROPER_TYPE_TOKENS | WORDS["common_types"]) - WORDS["possible_person_types"]
# Wikidata writes common nouns in lower case, so there a capital always marks a proper name.
WIKIDATA_CLASS = re.compile(r"q\d+")


@lru_cache(10_000)
def _tokenize_types(types: tuple[str, ...]) -> frozenset[str]:
    names = (re.split("[/#]", type_name.rstrip("/"))[-1] for type_name in types)
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", " ".join(names))
    return frozenset(re.findall(r"[^\W_]+", spaced.lower()))


class Profile(NamedTuple):
    type_tokens: frozenset[str]  # The words of its types.
    neighbours: frozenset[str]
    name: str = ""
    types: tuple[str, ...] = ()
    description: str = ""

    @classmethod
    def from_types(
        cls, types: Iterable[str], neighbours: Iterable[str], name: str = "", description: str = ""
    ) -> Profile:
        types = tuple(types)
        return cls(_tokenize_types(types), frozenset(neighbours), name, types, description)

    @property
    def is_person(self) -> bool:
        return not WORDS["person_types"].isdisjoint(self.type_tokens)

    @property
    def is_place(self) -> bool:
        return not WORDS["place_types"].isdisjoint(self.type_tokens)

    @property
    def is_thing(self) -> bool:
        """Whether its types rule out a person."""
        return not (self.is_person or THING_TYPE_TOKENS.isdisjoint(self.type_tokens))

    @property
    def has_proper_name(self) -> bool:
        is_listed = not PROPER_TYPE_TOKENS.isdisjoint(self.type_tokens)
        return is_listed or any(map(WIKIDATA_CLASS.fullmatch, self.type_tokens))

    @property
    def has_common_name(self) -> bool:
        return not WORDS["common_types"].isdisjoint(self.type_tokens) and not self.has_proper_name


EMPTY_PROFILE = Profile(frozenset(), frozenset())
