"""The word lists of a language, from linking/languages. A language without them has empty lists."""

from functools import cache
from typing import NamedTuple

from factmill.linking.languages import load_language_file
from factmill.linking.normalization import normalize_name


class Country(NamedTuple):
    names: list[str]
    demonyms: list[str]


class Lexicon(NamedTuple):
    titles: frozenset[str]
    generational_suffixes: frozenset[str]
    particles: frozenset[str]
    organization_affixes: frozenset[str]
    place_suffixes: frozenset[str]
    calendar_words: frozenset[str]
    noun_phrase_ends: frozenset[str]
    subject_words: frozenset[str]
    after_language: frozenset[str]
    before_language: frozenset[str]
    class_by_word: dict[str, str]
    field_by_occupation: dict[str, str]
    country_by_name: dict[str, Country]  # The keys of these two are from `build_name_key`.
    country_by_demonym: dict[str, Country]


def build_name_key(name: str) -> str:
    """
    >>> build_name_key("U.S."), build_name_key("Bayern-München")
    ('us', 'bayernmunchen')
    """
    return "".join(filter(str.isalnum, normalize_name(name)))


@cache
def load_lexicon(language: str) -> Lexicon:
    words = load_language_file("names", language)
    rows = load_language_file("countries", language).get("countries", [])
    countries = [Country(**row) for row in rows]
    # A KB's types are usually in English, whatever the language of the documents.
    class_words = load_language_file("names")["class_words"]
    return Lexicon(
        **{name: frozenset(words.get(name, "").split()) for name in Lexicon._fields[:-4]},
        class_by_word=_index_by_word(class_words),
        field_by_occupation=_index_by_word(words.get("occupations", {})),
        country_by_name={build_name_key(name): c for c in countries for name in c.names},
        country_by_demonym={
            build_name_key(demonym + ending): country
            for country in countries
            for demonym in country.demonyms
            for ending in ("", "s")
        },
    )


def _index_by_word(word_lists: dict[str, str]) -> dict[str, str]:
    return {word: key for key, words in word_lists.items() for word in words.split()}
