"""Two names that a text gives to one entity: "Ada Voss, known as Vossie", "Tarn Press (TP)"."""

import re
from typing import NamedTuple

from factmill.linking.abbreviations import is_abbreviation
from factmill.linking.recognised.descriptors import DEFINITION
from factmill.linking.recognised.entity_classes import LOCATION, PERSON
from factmill.linking.word_frequency import is_sentence_start

PARENTHESIS = r"(?: \([^()\n]{0,120}\))?"
OPENING = PARENTHESIS + r"(?:, | \(| )"
BIRTH_NAME = re.compile(OPENING + r"(?:born(?: as)?|n[e\xe9]e?|alias) ")
OTHER_NAME = re.compile(
    OPENING + r"(?:or simply|(?:also|sometimes) (?:spell(?:ed|t)|written|called|listed as)"
    r"|(?:also |better |best |otherwise |\w+ly )?known(?: \w+ly)? as) "
)
FORMER_NAME = re.compile(r" \((?:formerly|previously) ")
# What follows a name that modifies no noun, as "Corvid" does in "formerly Corvid staff".
PHRASE_END = re.compile(r"[,.;)]| \(| (?:is|was|and|or) |\Z")
ALTERNATIVE = re.compile(PARENTHESIS + " or ")
# In the parenthesis of a defining sentence: "Ada Voss (Russian: Ada Foss; born 1950) is a poet".
TRANSLITERATION = re.compile(r" \((?:[^()\n]{0,160}?(?:\b[A-Z]\w+: |; |/|born )|[A-Z]\w+: )")


class Name(NamedTuple):
    start: int
    end: int
    entity_class: str | None


def is_alias(text: str, first: Name, second: Name) -> bool:
    """Whether the text between the two names says that they refer to the same entity."""
    separator, classes = text[first.end : second.start], {first.entity_class, second.entity_class}
    if BIRTH_NAME.fullmatch(separator):
        return classes == {PERSON}
    is_whole_phrase = bool(PHRASE_END.match(text, second.end))
    if OTHER_NAME.fullmatch(separator):
        return classes == {PERSON} or (is_whole_phrase and PERSON not in classes)
    if FORMER_NAME.fullmatch(separator):
        return len(classes) == 1 and is_whole_phrase
    if separator == " (" and text.startswith(")", second.end):
        short, long = sorted((text[name.start : name.end] for name in (first, second)), key=len)
        return short.isupper() and PERSON not in classes and is_abbreviation(short, long)
    if ALTERNATIVE.fullmatch(separator):
        # Elsewhere than in a text's opening definition, "or" offers a choice.
        return first.start == 0 and bool(DEFINITION.match(text, second.end))
    is_defined = is_sentence_start(text, first.start) and DEFINITION.match(text, first.end)
    is_comparable = len(classes) == 1 and LOCATION not in classes
    return bool(is_defined and is_comparable and TRANSLITERATION.fullmatch(separator))
