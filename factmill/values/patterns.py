"""The parts of regular expressions that dates and amounts share."""

import re
from collections.abc import Iterable

# A word character, except in Chinese, Japanese, Korean and Thai, which put no space by a number.
JOINING = r"[^\W\u0e00-\u0e7f\u2e80-\ud7ff]"
START, END = rf"(?<!{JOINING})", rf"(?!(?<={JOINING}){JOINING})"
# Whitespace is bounded, so that a value spans neither paragraphs nor table columns.
SPACE = r"(?:[^\S\n]{1,3}|\r?\n)"
GAP = f"{SPACE}?"
DASH = r"[-\u2010-\u2014]"

_UNITS = "one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth twenty-first"
)
ENGLISH_ORDINALS = {word: n for n, word in enumerate(_ORDINALS.split(), start=1)}
ENGLISH_NUMBERS = {word: n for n, word in enumerate(f"{_UNITS} {_TEENS}".split(), start=1)} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), start=2)
}
ENGLISH_NUMBER = (
    rf"(?:{_TENS.replace(' ', '|')})(?:(?: ?- ?| )(?:{_UNITS.replace(' ', '|')}))?|"
    + (f"{_TEENS} {_UNITS}".replace(" ", "|"))
)


def build_alternation(words: Iterable[str]) -> str:
    """Return a regular expression that matches any of `words`, longest first."""
    ordered = sorted(words, key=lambda word: (-len(word), word))
    return "(?:" + "|".join(re.escape(word).replace(r"\ ", r"\s") for word in ordered) + ")"


def normalize_whitespace(text: str) -> str:
    """Restore a match of `build_alternation` to the listed word."""
    return " ".join(text.split())
