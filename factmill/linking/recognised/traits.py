"""Separates NIL entities that share a name, by the birth years and occupations in their texts."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from factmill.linking.linker import LinkedSpan
from factmill.linking.recognised.descriptors import WORD_BEFORE, find_definition, find_premodifier
from factmill.linking.recognised.entity_classes import PERSON
from factmill.linking.recognised.lexicon import Lexicon

THING = "thing"  # The field of an entity that is described as no person.
YEAR = r"\b(1\d{3}|20\d\d)\b"
BIRTH_YEAR = re.compile(
    rf"(?: \((?:born|b\.)| ?,? (?:was |who was )?born) [^.;()\n]{{0,60}}?{YEAR}"
    rf"| \([^()\n]{{0,40}}?{YEAR}[^()\n]{{0,40}}?[\u2013-][^()\n]{{0,30}}?{YEAR}[^()\n]{{0,40}}\)"
)
MIN_LIFESPAN = 16  # A shorter range of years after a name is a term of office.
MAX_YEAR_ERROR = 1  # Sources disagree by this much about one person.
APPOSITIVE = re.compile(r", (?:an?|the) ((?:[\w-]+ ){0,3}?[a-z]+)(?=[,.]| (?:from|who|of|at|in) )")


class Traits(NamedTuple):
    birth_year: int | None
    fields: tuple[str, ...]  # Of occupations, as in the lexicon.

    def conflicts_with(self, other: Traits) -> bool:
        if self.birth_year and other.birth_year:
            return abs(self.birth_year - other.birth_year) > MAX_YEAR_ERROR
        if (THING in self.fields) != (THING in other.fields):
            return True
        return bool(self.fields and other.fields) and set(self.fields).isdisjoint(other.fields)

    @property
    def label(self) -> str:
        return str(self.birth_year or self.fields[0])


def find_traits(text: str, mentions: Iterable[LinkedSpan], lexicon: Lexicon) -> dict[str, Traits]:
    """Return what `text` says of each new entity, by its id. Entities with no traits are absent."""
    years: dict[str, int] = {}
    fields: dict[str, set[str]] = {}
    for mention in mentions:
        if not (mention.entity_id and mention.name):
            continue
        if year := _find_birth_year(text, mention.end):
            years.setdefault(mention.entity_id, year)
        if entity_fields := _find_fields(text, mention, lexicon):
            fields.setdefault(mention.entity_id, set()).update(entity_fields)
    return {
        key: Traits(years.get(key), tuple(sorted(entity_fields - {THING} or entity_fields)))
        for key in sorted({*years, *fields})
        for entity_fields in [fields.get(key, set())]
        if not (THING in entity_fields and key in years)  # The range of years is no lifespan.
    }


def _find_birth_year(text: str, end: int) -> int | None:
    if not (match := BIRTH_YEAR.match(text, end)):
        return None
    is_lifespan = match[1] or int(match[3]) - int(match[2]) >= MIN_LIFESPAN
    return int(match[1] or match[2]) if is_lifespan else None


def _find_fields(text: str, mention: LinkedSpan, lexicon: Lexicon) -> set[str]:
    definition = find_definition(text, mention.start, mention.end, lexicon)
    descriptor = definition or find_premodifier(text, mention.start, lexicon)
    if descriptor and descriptor.entity_class not in (None, PERSON):
        return {THING} if definition else set()
    before = WORD_BEFORE.search(text, max(mention.start - 30, 0), mention.start)
    phrases = [match[1] for match in (before, APPOSITIVE.match(text, mention.end)) if match]
    words = re.findall(r"\w+", " ".join([*phrases, definition.noun_phrases if definition else ""]))
    return set(filter(None, (lexicon.field_by_occupation.get(word.lower()) for word in words)))


def label_namesakes(traits: Sequence[Traits]) -> dict[Traits, str]:
    """Return a label for each person among the `traits` of one name, or nothing if there is only
    one. Traits that fit several people get no label. The result is invariant to their order."""
    groups: list[list[Traits]] = []
    for member in sorted(
        set(traits), key=lambda t: (not t.birth_year, -len(t.fields), t.label, t[1])
    ):
        compatible = [group for group in groups if not member.conflicts_with(_merge_traits(group))]
        overlapping = [
            group for group in compatible if set(member.fields) & set(_merge_traits(group).fields)
        ]
        if not compatible:
            groups.append([member])
        elif len(chosen := overlapping or compatible) == 1:
            chosen[0].append(member)
    return {member: group[0].label for group in groups for member in group if len(groups) > 1}


def _merge_traits(group: list[Traits]) -> Traits:
    fields = {field for member in group for field in member.fields}
    return Traits(group[0].birth_year, tuple(fields))
