"""The word lists of coreference resolution, as sets and as regular expressions."""

import re
from functools import cache

from factmill.linking.languages import load_language_file

LEXICON = load_language_file("coreference")


@cache
def get_words(*list_names: str) -> frozenset[str]:
    return frozenset(word for name in list_names for word in LEXICON["words"][name])


def compile_pattern(template: str) -> re.Pattern[str]:
    """In `template`, `<articles|adverbs>` matches any whole word of those lists."""

    def expand_lists(placeholder: re.Match[str]) -> str:
        words = sorted(get_words(*placeholder[1].split("|")), key=lambda word: (-len(word), word))
        return rf"(?:\b(?:{'|'.join(words)})\b)"

    return re.compile(re.sub(r"(?<!\?P)<([a-z_|]+)>", expand_lists, template))
