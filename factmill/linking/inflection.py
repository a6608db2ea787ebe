"""Name inflection: plurals and grammatical cases. Stems only generate candidates, and the
predicates then check whether a surface form is an inflection of the name."""

import re
import unicodedata
from collections.abc import Callable
from itertools import takewhile
from operator import eq

import Stemmer

from factmill.linking.normalization import normalize_case, normalize_name

CYRILLIC = re.compile("[\u0400-\u04ff]")
HANGUL = re.compile("[\uac00-\ud7a3]")
KOREAN_PARTICLES = re.compile(
    "(?<=..)(?:에서|에게|으로|부터|까지|보다|처럼|이다|이며|였다|이었다|입니다"
    "|[은는이가을를의에와과도로만])+$"
)
# For a language that has no stemmer, that of a close relative.
FALLBACK_LANGUAGES = {
    "uk": "ru",
    "be": "ru",
    "bg": "ru",
    "mk": "sr",
    "hr": "sr",
    "bs": "sr",
    "sl": "sr",
}
FALLBACK_LANGUAGES |= {"sk": "cs", "nb": "no", "nn": "no"}
# Languages in which a name takes no ending, or only the s of a plural or a genitive.
UNINFLECTED_LANGUAGES = {"en", "xx", "es", "fr", "pt", "it", "ca", "id"}
MAX_REMOVED_LETTERS, MAX_ADDED_LETTERS = 2, 5  # By a case ending.

MAY_BE_BRITISH = re.compile("[ao]e|our|sulph|[iy]s[aei]|[tb]re")
BRITISH = re.compile(r"[ao](?=e[a-z]{3})|(?<=[a-z]{3}o)u(?=r)")
RESPELLINGS = [
    (re.compile(r"sulph"), "sulf"),
    (re.compile(r"(?<=[a-z]{3}[iy])s(?=ation|e[dsr]?\b|ing)"), "z"),
    (re.compile(r"(?<=[a-z]{2}[tb])re(?=s?\b)"), "er"),
]
FINAL_S = re.compile(r"(?<=..)s+$")
ENDING = re.compile(r"(?<=[a-z]{3})(?:ie|e|y)s*$")


class Inflection:
    """Cyrillic and Korean words are detected by script, regardless of `language`."""

    def __init__(self, language: str) -> None:
        self.stem_language = None if language in UNINFLECTED_LANGUAGES else _load_stemmer(language)
        is_cyrillic = language in ("sr", "mk")
        self.stem_cyrillic = self.stem_language if is_cyrillic else _load_stemmer("ru")

    def stem_word(self, word: str) -> str:
        if not word.isascii():
            word = unicodedata.normalize("NFC", normalize_case(word))
            if HANGUL.search(word):
                return normalize_case(KOREAN_PARTICLES.sub("", word))
        if stem := self._get_stemmer(word):
            # Cyrillic is stemmed with its marks, since its short i is a letter of many endings.
            word = word.replace("ё", "\u0435") if CYRILLIC.match(word) else word.lower()
            while len(shorter := stem(word)) < len(word) and len(shorter) > 1:
                word = shorter
            return normalize_name(word)
        return FINAL_S.sub("", ENDING.sub("", americanize_spelling(normalize_name(word))))

    def is_case_form(self, surface_form: str, name: str) -> bool:
        """`surface_form` and `name` must have the same stems."""
        if HANGUL.search(surface_form):
            return normalize_case(surface_form).startswith(normalize_case(name))
        words, bases = (re.split("[ -]", normalize_name(text)) for text in (surface_form, name))
        if not self._get_stemmer(surface_form) or len(words) != len(bases):
            return False
        for word, base in zip(words, bases, strict=True):
            prefix_length = sum(takewhile(bool, map(eq, word, base, strict=False)))
            if prefix_length < max(
                len(base) - MAX_REMOVED_LETTERS, min(len(base), 3), len(word) - MAX_ADDED_LETTERS
            ):
                return False
        return surface_form[0].isupper() or not name[0].isupper()

    def _get_stemmer(self, word: str) -> Callable[[str], str] | None:
        return self.stem_cyrillic if CYRILLIC.match(word) else self.stem_language


def americanize_spelling(text: str) -> str:
    """
    >>> americanize_spelling("haemorrhage, oedema, tumours, sulphate, organisation, centre")
    'hemorrhage, edema, tumors, sulfate, organization, center'
    """
    if not MAY_BE_BRITISH.search(text):
        return text
    for pattern, replacement in RESPELLINGS:
        text = pattern.sub(replacement, text)
    return BRITISH.sub("", text)


def is_plural(word: str, singular: str) -> bool:
    if singular.endswith(("s", "x", "z", "ch", "sh")):
        return word == singular + "es"
    return word == singular + "s" or (singular.endswith("y") and word == singular[:-1] + "ies")


def _load_stemmer(language: str) -> Callable[[str], str] | None:
    try:
        stem: Callable[[str], str] = Stemmer.Stemmer(
            FALLBACK_LANGUAGES.get(language, language)
        ).stemWord
    except KeyError:
        return None
    return stem
