"""Distinguishes a common word from a name with the same spelling, by word frequency."""

import re
from functools import cache
from importlib import import_module

from factmill.linking.profiles import Profile

# Relative word frequencies.
COMMON_FREQUENCY = 3e-6  # About 17,000 words of English, down to "hedgehog".
VERY_COMMON_FREQUENCY = 1.2e-4  # About 900, down to "reading".
SENTENCE_START = re.compile(r"(?:\A|[.!?:\n])[\s\"'\u201c\u2018(\[\]\d]*\Z")


class Vocabulary:
    """If `language` has no frequency list, no word counts as frequent."""

    def __init__(self, language: str) -> None:
        self.language = "en" if language == "xx" else language

    def is_frequent(self, text: str, min_frequency: float = COMMON_FREQUENCY) -> bool:
        frequencies = _load_frequencies(self.language)
        return all(
            frequencies.get(word, 0) >= min_frequency for word in re.split("[ -]", text.lower())
        )

    def is_function_word(self, word: str) -> bool:
        """Such as "it", "will" or "the"."""
        return self.is_frequent(word, VERY_COMMON_FREQUENCY) and word.lower() in _load_stop_words(
            self.language
        )

    def is_common_word(self, surface_form: str, name: str, profile: Profile) -> bool:
        """Whether the lower-case `surface_form` is a common word and not the capitalised `name`."""
        if not self.is_frequent(surface_form):
            return False
        if profile.has_proper_name or self.is_function_word(surface_form.split()[0]):
            return True
        if profile.has_common_name or " " in surface_form:
            return False
        return name.isupper() or self.is_frequent(surface_form, VERY_COMMON_FREQUENCY)

    def is_sentence_initial_word(self, text: str, start: int, end: int, name: str) -> bool:
        """Whether text[start:end] is a common word that is capitalised only as a sentence start.
        "Apple" starts many sentences as a name, so this requires evidence of the common word."""
        if not is_sentence_start(text, start):
            return False
        word = text[start:end]
        if name.isupper() or self.is_function_word(word):
            return True
        context = text[max(start - 2000, 0) : end + 2000]
        return bool(re.search(rf"\b{re.escape(word.lower())}\b", context)) and not re.search(
            rf"[^\W\d],? {re.escape(word)}\b", context
        )


def is_sentence_start(text: str, offset: int) -> bool:
    return bool(SENTENCE_START.search(text, max(offset - 12, 0), offset))


@cache
def _load_frequencies(language: str) -> dict[str, float]:
    import wordfreq

    is_available = language in wordfreq.available_languages("small")
    return wordfreq.get_frequency_dict(language, "small") if is_available else {}


@cache
def _load_stop_words(language: str) -> set[str]:
    try:
        words: set[str] = import_module(f"spacy.lang.{language}.stop_words").STOP_WORDS
    except ImportError:
        return set()
    return words
