"""Names that a KB with one name for each entity does not list: acronyms, short forms, demonyms."""

import re
from collections.abc import Iterator, Sequence

from factmill.linking.recognised.entity_classes import (
    LOCATION,
    ORGANIZATION,
    PERSON,
    classify_entity,
)
from factmill.linking.recognised.lexicon import Lexicon, build_name_key
from factmill.linking.variants import strip_legal_form

MIN_SHORT_FORM = 4  # In characters.
FORM_OF_STATE = re.compile(r"^(?:Federal )?(?:Republic|State) of (?:the )?(?!China)")
SPORTS_TYPE_WORDS = ("club", "team")


def derive_names(name: str, types: Sequence[str], lexicon: Lexicon) -> dict[str, str]:
    """Return each form under which a recognised name finds this entity, with its derivation."""
    entity_class, derived = classify_entity(types, {}), {}
    if entity_class in (PERSON, None) and (form := shorten_person_name(name, lexicon)):
        derived[form] = "full_name"
    if entity_class != PERSON:
        derived |= dict.fromkeys(build_acronyms(name, lexicon), "acronym")
    if name.startswith("The ") and len(name) >= len("The ") + MIN_SHORT_FORM:
        derived[name.removeprefix("The ")] = "short_form"
    if entity_class == ORGANIZATION:
        is_club = any(type_name.lower().endswith(SPORTS_TYPE_WORDS) for type_name in types)
        derived |= dict(_shorten_organization_name(name, lexicon, is_club=is_club))
    if entity_class == LOCATION:
        start, _, last = name.rpartition(" ")
        short = start if last.lower() in lexicon.place_suffixes else name.partition(", ")[0]
        if short != name and len(short) >= MIN_SHORT_FORM:
            derived[short] = "short_place"
    keys = map(build_name_key, (name, FORM_OF_STATE.sub("", name)))
    country = next(filter(None, map(lexicon.country_by_name.get, keys)), None)
    if country and entity_class in (LOCATION, None):
        derived[country.names[0]] = "country"
    return derived


def shorten_person_name(name: str, lexicon: Lexicon) -> str | None:
    """Return the first name with the surname, if `name` has other words between them or none."""
    words = name.split()
    if not 2 <= len(words) <= 5 or words[-1].lower() in lexicon.generational_suffixes:
        return None
    if {"of", "the"} & set(words) or not (words[0].istitle() and words[-1][0].isupper()):
        return None
    return f"{words[0]} {words[-1]}"


def build_acronyms(name: str, lexicon: Lexicon) -> set[str]:
    """A name that ends in a region, such as "... Party of Chile", has one without it too."""
    acronyms = set()
    for form in {name, _remove_region(name, lexicon)}:
        words = [w for w in form.replace("-", " ").split() if w.lower() not in lexicon.particles]
        if 2 <= len(words) <= 6 and all(word[0].isupper() for word in words):
            acronyms.add("".join(word[0] for word in words))
    return acronyms


def _shorten_organization_name(
    name: str, lexicon: Lexicon, *, is_club: bool
) -> Iterator[tuple[str, str]]:
    words = strip_legal_form(name).split()
    while len(words) > 1 and words[0].lower() in lexicon.organization_affixes:
        words = words[1:]
    while len(words) > 1 and words[-1].lower() in lexicon.organization_affixes:
        words = words[:-1]
    forms = dict.fromkeys(words if is_club and len(words) == 2 else [], "club_word")
    forms |= dict.fromkeys([" ".join(words), _remove_region(name, lexicon)], "short_form")
    yield from ((f, kind) for f, kind in forms.items() if f != name and len(f) >= MIN_SHORT_FORM)


def _remove_region(name: str, lexicon: Lexicon) -> str:
    start, _, end = name.rpartition(" of ")
    is_country = build_name_key(end.removeprefix("the ")) in lexicon.country_by_name
    return start if start.count(" ") >= (1 if is_country else 2) else name
