"""Entity classes: the recogniser's coarse labels, onto which the KB's types are mapped."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache

from factmill.linking.recognised.lexicon import load_lexicon

PERSON, ORGANIZATION, LOCATION, OTHER = "PER", "ORG", "LOC", "MISC"
# The type of a new entity, where its class has no dominant type in the KB.
GENERIC_TYPES = {
    PERSON: "person",
    ORGANIZATION: "organization",
    LOCATION: "location",
    OTHER: "misc",
}
COUNTRY_TYPE = "country"  # Of a new entity that has a country's name.
COUNTRY_WORDS = re.compile(r"(?i)country|sovereign|nation\b")
# The labels of OntoNotes, which spaCy's pipelines use.
CLASS_BY_LABEL = {
    "PERSON": PERSON,
    **dict.fromkeys(["GPE", "FAC"], LOCATION),
    **dict.fromkeys(["NORP", "WORK_OF_ART", "PRODUCT", "EVENT", "LANGUAGE", "LAW"], OTHER),
}
AFTER_HEAD_WORD = re.compile(r" (?:of|in|with|for|on|bordering) .*")


@cache
def classify_type_name(type_name: str) -> str | None:
    """
    >>> [classify_type_name(name) for name in ("city of Chile", "dbo:SoccerClub", "Chemical")]
    ['LOC', 'ORG', None]
    """
    local_name = re.split("[/#:]", type_name.rstrip("/"))[-1]
    phrase = re.sub("(?<=[a-z])(?=[A-Z])|_", " ", local_name).lower()
    words = re.findall(r"[^\W_]+", AFTER_HEAD_WORD.sub("", phrase))
    return load_lexicon("en").class_by_word.get(words[-1]) if words else None


def classify_type(type_name: str, learned_classes: Mapping[str, str]) -> str | None:
    """`learned_classes` has the types whose class the corpus showed and whose name does not."""
    return classify_type_name(type_name) or learned_classes.get(type_name)


def is_country_type(type_name: str) -> bool:
    return bool(COUNTRY_WORDS.search(type_name))


def count_classes(types: Iterable[str], learned_classes: Mapping[str, str]) -> Counter[str]:
    return Counter(filter(None, (classify_type(name, learned_classes) for name in types)))


def classify_entity(types: Iterable[str], learned_classes: Mapping[str, str]) -> str | None:
    counts = count_classes(types, learned_classes)
    return max(sorted(counts), key=counts.__getitem__, default=None)
