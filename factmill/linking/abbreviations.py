"""Abbreviations that a document defines in brackets: "multiple sclerosis (MS)"."""

import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher

from factmill.linking.languages import load_word_lists
from factmill.linking.names import Alias, Linked, Match, find_words
from factmill.linking.profiles import Profile

DEFINITION = re.compile(r"[(\[] ?[\"\u201c]?(\w[\w.&-]{0,8}[\w.])[\"\u201d]? ?(?:[)\]]|[;,] )")
WORD = re.compile(r"[^\W_]+")
CLAUSE_END = re.compile(r".*[.,;:()\[\]\n]", re.DOTALL)
MAX_LONG_FORM_LENGTH = 120  # In characters.
# Up to three words that narrow a common noun: "acute" before "renal failure".
MODIFIERS = re.compile(r"(?:[^\W\d_]+[ -]){1,3}")
NOT_MODIFIERS = load_word_lists("entities")["not_modifiers"]
# Thresholds on the similarity of a long form to the KB name that has the same abbreviation.
SAME_NAME_RATIO, OTHER_NAME_RATIO = 0.7, 0.55


def find_abbreviations(
    text: str, linked: Linked, get_profile: Callable[[str], Profile]
) -> Iterator[Match]:
    """Yield each use of a defined short form, and each long form that links through its short form.
    A match has no candidates if the document's definition differs from the KB's."""
    definitions = [match for match in DEFINITION.finditer(text) if match[1] != match[1].lower()]
    if not definitions:
        return
    mention_by_end = {end: (start, entity_id) for start, end, entity_id in linked}
    defined: dict[str, list[Alias]] = {}
    for definition in definitions:
        short, end = definition[1], definition.start()
        end -= text[end - 1 : end].isspace()
        singular = short[:-1] if short[-1] == "s" and short[-2].isupper() else short
        start, entity_id = mention_by_end.get(end, (end, ""))
        if not (entity_id and is_abbreviation(singular, text[start:end])):
            if not entity_id and definition.end(1) not in mention_by_end:
                continue
            if (first := _find_long_form_start(text, end, singular)) is None:
                continue
            if not _is_narrowing_modifier(text[first:start], text[start:end]):
                start, entity_id = mention_by_end.get(definition.end(1), (0, ""))
                name = get_profile(entity_id).name if start == definition.start(1) else ""
                if not is_abbreviation(singular, name):
                    continue
                similarity = SequenceMatcher(None, text[first:end].lower(), name.lower()).ratio()
                if similarity >= SAME_NAME_RATIO:
                    yield Match(first, end, [(entity_id, text[first:end], "alias")], "variant")
                elif similarity < OTHER_NAME_RATIO:
                    entity_id = ""
        for form in (singular, singular + "s"):
            defined.setdefault(form, [(entity_id, singular, "alias")] if entity_id else [])
    for short, start, end in find_words(list(defined), text):
        yield Match(start, end, defined[short], "abbreviation")


def is_abbreviation(short: str, long: str) -> bool:
    """
    >>> is_abbreviation("HUS", "haemolytic uraemic syndrome"), is_abbreviation("France", "Paris")
    (True, False)
    """
    letters = [character for character in short.lower() if character.isalnum()]
    remaining = iter(long.lower())
    return (
        short != short.lower()
        and len(short) < len(long)
        and letters[0] == long[0].lower()
        and all(letter in remaining for letter in letters)
    )


def _find_long_form_start(text: str, end: int, short: str) -> int | None:
    """Return the offset of the shortest long form of `short` (Schwartz-Hearst algorithm)."""
    first = max(end - MAX_LONG_FORM_LENGTH, 0)
    if clause_end := CLAUSE_END.match(text, first, end):
        first = clause_end.end()
    starts = [word.start() for word in WORD.finditer(text, first, end)]
    nearest = reversed(starts[-2 * len(short) :])
    return next((start for start in nearest if is_abbreviation(short, text[start:end])), None)


def _is_narrowing_modifier(words: str, mention: str) -> bool:
    """Whether `words` modify the common noun `mention`, and are at most half of the long form."""
    modifiers = WORD.findall(words.lower())
    return (
        mention.islower()
        and MODIFIERS.fullmatch(words) is not None
        and len(modifiers) <= len(mention.split())
        and NOT_MODIFIERS.isdisjoint(modifiers)
    )
