"""The word lists in linking/languages/<language>/time.toml."""

import re
from functools import cache
from typing import NamedTuple

from factmill.linking.languages import load_language_file
from factmill.values.patterns import build_alternation


class TimeLexicon(NamedTuple):
    token_pattern: re.Pattern[str]
    kind_by_phrase: dict[str, str]
    words: dict[str, frozenset[str]]
    relation_words_by_ending: dict[str, frozenset[str]]


@cache
def load_time_lexicon(language: str) -> TimeLexicon | None:
    """Return None for a language that has no word lists."""
    if not (lists := load_language_file("time", language)):
        return None
    kinds = {
        phrase: kind
        for kind, phrases in reversed(lists["tokens"].items())
        for phrase in _split_phrases(phrases)
    }
    return TimeLexicon(
        re.compile(rf"{build_alternation(kinds)}\b|\w+(?=n't)|['\u2019]s\b|\w+|\S", re.IGNORECASE),
        kinds,
        {name: _split_phrases(phrases) for name, phrases in lists["words"].items()},
        {
            ending: _split_phrases(relation_words)
            for endings, relation_words in lists["specific_endings"].items()
            for ending in _split_phrases(endings)
        },
    )


def _split_phrases(phrases: str) -> frozenset[str]:
    return frozenset(" ".join(phrase.split()) for phrase in phrases.split(","))
