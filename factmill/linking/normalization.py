"""Name normalisation, from the strictest form to the loosest."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

HOMOGLYPHS = {
    **dict.fromkeys("\u2018\u2019\u02bc\u2032", "'"),
    **dict.fromkeys("\u201c\u201d", '"'),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212\uff0d", "-"),
    "\u0130": "i",  # Case folding would leave its dot behind as a combining mark.
}
GREEK = {
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in map(chr, range(0x3B1, 0x3CA))
}
# ASCII substitutes. Latin, Greek and Cyrillic accents are removed, as are Hebrew and Arabic vowel
# points. In other scripts, combining marks are part of the spelling.
UNACCENTED = str.maketrans(
    {
        **dict(zip("øłđðħ\u0131", "olddhi", strict=True)),
        **{"æ": "ae", "œ": "oe", "þ": "th", "&": "and"},
        **dict.fromkeys(
            map(chr, [*range(0x300, 0x370), *range(0x5B0, 0x5BE), *range(0x64B, 0x653)])
        ),
        **GREEK,
    }
)
# Words that names often abbreviate.
SHORT_WORDS = {
    "incorporated": "inc",
    "limited": "ltd",
    "corporation": "corp",
    "company": "co",
    "saint": "st",
    "mount": "mt",
    "junior": "jr",
}
# Thai, Lao, Myanmar, Khmer, kana and Han put no space between words.
UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
SEPARATORS = "-_.,\u2010\u2011\u2012\u2013\u2212\uff0d"

_LONG_WORD = re.compile(rf"\b(?:{'|'.join(SHORT_WORDS)})\b")
_IGNORED_PUNCTUATION = re.compile(
    r"(?<=\b[^\W\d])\.|(?<=\b(?:st|mt|jr|sr|co|dr))\.|\.$"  # The stop of an initial or a title.
    r"|,(?= (?:inc|ltd|llc|llp|plc|corp|co|jr|sr|s\.?a|n\.?v)\b)"
)
_GREEK_NAME = "|".join(name for name in GREEK.values() if len(name) > 3)
_IGNORED_SPACE = re.compile(
    r"(?<=\b[^\W\d]) (?=[^\W\d]\b)"  # Between initials.
    r"|(?<=\d) (?=\D)|(?<=\D) (?=\d)|(?<=\W) | (?=\W)"
    rf"| ?({_GREEK_NAME}|\band\b) ?"
)


class Memo[Key](dict[Key, str]):
    """A memoising dict. A lookup is faster than a call of a cached function."""

    MAX_SIZE = 300_000

    def __init__(self, convert: Callable[[Key], str]) -> None:
        self.convert = convert

    def __missing__(self, key: Key) -> str:
        if len(self) >= self.MAX_SIZE:
            self.clear()
        value = self[key] = self.convert(key)
        return value


def _fold_character(code: int) -> str:
    category = unicodedata.category(character := chr(code))
    if character.isspace():
        return " "
    if category == "Cf":  # Soft hyphens, joiners and marks of direction.
        return ""
    # Decompose ligatures, full-width letters and subscript digits, but not the trademark sign.
    is_decomposed = category[0] == "L" or category == "Nd" or "\u2080" <= character <= "\u2089"
    form = unicodedata.normalize("NFKD" if is_decomposed else "NFD", character)
    return HOMOGLYPHS.get(character) or form.casefold()


_FOLDED = Memo(_fold_character)


def normalize_case(name: str) -> str:
    """Casefold `name`, decompose its accents and collapse its whitespace."""
    return " ".join((name.lower() if name.isascii() else name.translate(_FOLDED)).split())


def normalize_name(name: str) -> str:
    """Casefold `name`, remove its accents and spell out its Greek letters.

    >>> normalize_name("Inés TNF-\u03b1 Limited")
    'ines tnf-alpha ltd'
    """
    if name.isascii() and name.isalnum():
        return SHORT_WORDS.get(word := name.lower(), word)
    folded = normalize_case(name)
    unaccented = folded.replace("&", "and") if folded.isascii() else folded.translate(UNACCENTED)
    return _LONG_WORD.sub(lambda word: SHORT_WORDS[word[0]], unaccented.replace("_", " "))


def list_spellings(name: str) -> set[str]:
    """Names that share a spelling differ only in case, accents and word separators.

    >>> list_spellings("J.R.R. Tolkien") == list_spellings("JRR_Tolkien")
    True
    """
    if name.isascii() and name.isalpha():
        return {normalize_name(name)}
    text = _IGNORED_PUNCTUATION.sub(" ", normalize_name(name))
    joined = re.sub(r"(?<=[^\W\d])- ?(?=[^\W\d])", "", text)
    spaced = (" ".join(form.replace("-", " ").split()) for form in {text, joined})
    return {_IGNORED_SPACE.sub(r"\1", form) for form in spaced}


def is_inside_word(text: str, offset: int) -> bool:
    return (
        0 < offset < len(text)
        and _is_word_character(text[offset - 1])
        and _is_word_character(text[offset])
    )


@cache
def _is_word_character(character: str) -> bool:
    category = unicodedata.category(character)
    is_letter = category[0] in "LM" and character != "\u02bc"
    is_digit = category == "Nd" or "\u2080" <= character <= "\u2089"
    return (is_letter or is_digit) and not UNSPACED.match(character)


@cache
def get_token_pattern() -> re.Pattern[str]:
    """A word, or any other character that does not just separate words."""
    mask = "".join(chr(_is_word_character.__wrapped__(chr(code))) for code in range(0x10000))
    letters = "".join(
        f"{chr(run.start())}-{chr(run.end() - 1)}" for run in re.finditer("\1+", mask)
    )
    joiners = "\u00ad\u200c\u200d\u2060"
    return re.compile(rf"([{letters}][{letters}{joiners}]*|[^\s{re.escape(SEPARATORS)}])")
