"""How closely a surface form matches a KB name."""

import re
from enum import IntEnum

from factmill.linking.inflection import Inflection, americanize_spelling, is_plural
from factmill.linking.normalization import list_spellings, normalize_case
from factmill.linking.profiles import Profile
from factmill.linking.variants import list_variants, strip_legal_form
from factmill.linking.word_frequency import Vocabulary


class MatchLevel(IntEnum):
    """Only the names at a span's lowest level are its candidates."""

    EXACT = 0
    OTHER_CASE = 1
    OTHER_SPELLING = 2
    PLURAL = 3
    VARIANT = 4
    INFLECTED = 5
    GENITIVE = 6  # A proper name and an s, which holds in German but not in English.


class NameComparer:
    def __init__(self, language: str, *, endings: bool) -> None:
        self.endings = endings
        self.inflection, self.vocabulary = Inflection(language), Vocabulary(language)

    def compare_names(self, surface_form: str, name: str, profile: Profile) -> MatchLevel | None:
        """`surface_form` must have the same stems as `name` or as one of its variants."""
        if surface_form == name:
            return MatchLevel.EXACT
        if (match_level := self._compare_spellings(surface_form, name, profile)) is not None:
            return match_level
        for variant in list_variants(name):
            if surface_form.islower() and variant == strip_legal_form(name):
                continue
            if (match_level := self._compare_spellings(surface_form, variant, profile)) is not None:
                return max(match_level, MatchLevel.VARIANT)
        return None

    def _compare_spellings(
        self, surface_form: str, name: str, profile: Profile
    ) -> MatchLevel | None:
        same_case = (surface_form.islower() and name.islower()) or _get_case_mask(
            surface_form
        ) == _get_case_mask(name)
        if normalize_case(surface_form) == normalize_case(name):
            match_level = MatchLevel.EXACT if same_case else MatchLevel.OTHER_CASE
        elif not list_spellings(surface_form).isdisjoint(list_spellings(name)):
            match_level = MatchLevel.OTHER_SPELLING
        else:
            return self._compare_inflections(surface_form, name, profile)
        return match_level if same_case or not is_symbol(name) else None

    def _compare_inflections(
        self, surface_form: str, name: str, profile: Profile
    ) -> MatchLevel | None:
        if self.endings and self.inflection.is_case_form(surface_form, name):
            return MatchLevel.INFLECTED
        if self.endings and surface_form == name + "s" and name.isupper() and len(name) > 1:
            return MatchLevel.PLURAL
        if is_symbol(name):
            return None
        pairs = [
            (americanize_spelling(a), americanize_spelling(b))
            for a in list_spellings(surface_form)
            for b in list_spellings(name)
        ]
        # Only common nouns change. Williams is not the plural of William, nor is Michel Michael.
        is_common = re.split("[ -]", surface_form)[-1].islower() or name.islower()
        if any(word == base for word, base in pairs):
            is_phrase = " " in name and not profile.is_person
            return MatchLevel.OTHER_SPELLING if is_common or is_phrase else None
        if not self.endings or len(name) <= 3:
            return None
        if not (is_common or profile.has_common_name):
            return MatchLevel.GENITIVE if surface_form == name + "s" else None
        if any(is_plural(word, base) for word, base in pairs):
            return MatchLevel.PLURAL
        if profile.has_proper_name and not name.islower():
            return None
        if not any(is_plural(base, word) for word, base in pairs):
            return None
        # The singular of a plural name, but "window" is not Windows.
        is_frequent = " " not in surface_form and self.vocabulary.is_frequent(surface_form)
        return MatchLevel.INFLECTED if profile.has_common_name or not is_frequent else None


def is_symbol(name: str) -> bool:
    """A short name with capitals, such as CAT, Ca or U.S., matches only in its own case."""
    length = sum(character not in ". " for character in name)
    return (length <= 4 and name.isupper()) or (length <= 3 and name != name.lower())


def _get_case_mask(text: str) -> list[bool]:
    """A Greek letter counts as its name, so that only the Latin letters' case can differ."""
    latin = re.sub("alpha|beta|gamma|delta|kappa|[\u03b1-\u03c9\u00b5]", "", text)
    return [character.isupper() for character in latin if character.isalpha()]
