"""What a text says that a name is: "Elsin is a 2009 film", "the band Elsin", "in Spanish"."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from factmill.linking.recognised.entity_classes import OTHER
from factmill.linking.recognised.lexicon import Lexicon
from factmill.linking.word_frequency import is_sentence_start

PARENTHESES = r"(?: \((?:[^()\n]|\([^()\n]*\)){0,200}\))?"
COPULA = rf"[\"\u201d]?{PARENTHESES}(?:, [^,.\n]{{1,60}},)? (?:is|was) (?:an?|the) "
DEFINITION = re.compile(COPULA + r"((?:[^.;:()\n]|\.(?=\S)){1,120})")
# A determiner, modifiers, and the noun that comes just before the name.
PREMODIFIER = re.compile(
    r"(?:\b(?:[Tt]he|[Aa]n?|[Hh]is|[Hh]er|[Tt]heir|[Ii]ts)|['\u2019]s) "
    r"((?:[\w-]+ ){0,4}?)([a-z]+) [\"\u201c]?\Z"
)
MAX_PREMODIFIER_CHARACTERS = 70
CAPITALISED = r"[A-Z][\w'\u2019]*"
TITLE = rf"{CAPITALISED}(?:[,:]? (?:[a-z&]{{1,4}} ){{0,2}}(?:{CAPITALISED}|\d+)){{0,9}}[!?]?"
QUOTED_TITLE = re.compile(rf"(?<![^\s(])[\"\u201c]({TITLE})[,.]?[\"\u201d]")
DEFINED_TITLE = re.compile(rf"\b{TITLE}(?={COPULA})")
# With no delimiter at its end, a title has only the particles that seldom start a new phrase.
OPEN_TITLE = re.compile(rf"(?<=[a-z] ){CAPITALISED}(?: (?:(?:of|the|an?|&) ){{0,2}}{CAPITALISED})*")
WORD_BEFORE, WORD_AFTER = re.compile(r"(\w+) \Z"), re.compile(r"[ -](\w+)|(:)")


class Descriptor(NamedTuple):
    phrase: str
    noun_phrases: str  # Its start, up to the first preposition or relative clause.
    entity_class: str | None  # Of the phrase's head noun.


def find_definition(text: str, start: int, end: int, lexicon: Lexicon) -> Descriptor | None:
    """Return the predicate of a sentence whose subject is text[start:end]."""
    has_article = text[max(start - 4, 0) : start] == "The "
    if not (
        is_sentence_start(text, start - 4 * has_article) and (match := DEFINITION.match(text, end))
    ):
        return None
    head_noun = ""
    for word in match[1].split():
        is_participle = head_noun in lexicon.class_by_word and word.endswith(("ed", "ing"))
        if word in lexicon.noun_phrase_ends or is_participle:
            break
        head_noun = word.rstrip(",")
        if word.endswith(",") and head_noun.islower():
            break
    ends = lexicon.noun_phrase_ends - {"and"}
    noun_phrases = " ".join(takewhile(lambda word: word not in ends, match[1].split()))
    return Descriptor(match[1], noun_phrases, lexicon.class_by_word.get(head_noun))


def find_premodifier(text: str, start: int, lexicon: Lexicon) -> Descriptor | None:
    """Return the noun phrase before the name at `start`, if its head noun has an entity class."""
    match = PREMODIFIER.search(text, max(start - MAX_PREMODIFIER_CHARACTERS, 0), start)
    if not match or not lexicon.noun_phrase_ends.isdisjoint(match[1].split()):
        return None
    entity_class = lexicon.class_by_word.get(match[2])
    phrase = match[1] + match[2]
    return Descriptor(phrase, phrase, entity_class) if entity_class else None


def find_titles(text: str, lexicon: Lexicon) -> Iterator[tuple[int, int]]:
    """Yield the spans of works' titles, which a recogniser cuts at their function words."""

    def is_work(descriptor: Descriptor | None) -> bool:
        return descriptor is not None and descriptor.entity_class == OTHER

    for match in QUOTED_TITLE.finditer(text):
        if " " in match[1] or is_work(find_premodifier(text, match.start(1), lexicon)):
            yield match.span(1)
    for match in DEFINED_TITLE.finditer(text):
        is_pronoun = match[0].split()[0].lower() in lexicon.noun_phrase_ends | lexicon.subject_words
        if not is_pronoun and is_work(find_definition(text, *match.span(), lexicon)):
            yield match.span()
    for match in OPEN_TITLE.finditer(text):
        if is_work(find_premodifier(text, match.start(), lexicon)):
            yield match.span()


def is_language_name(text: str, start: int, end: int, lexicon: Lexicon) -> bool:
    """Whether the demonym text[start:end] names a language, and so does not refer to a country."""
    before, after = WORD_BEFORE.search(text, max(start - 12, 0), start), WORD_AFTER.match(text, end)
    if after and after[after.lastindex or 0] in lexicon.after_language:
        return True
    is_attributive = after and after[1] not in lexicon.noun_phrase_ends
    return bool(before and before[1].lower() in lexicon.before_language and not is_attributive)
