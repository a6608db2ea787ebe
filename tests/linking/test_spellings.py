# ruff: noqa: RUF001
import pytest
from hypothesis import given
from hypothesis import strategies as st

from factmill.linking import keys
from factmill.linking.names import Matcher
from tests.linking.helpers import link_names

ALIKE = [
    ("non-small cell lung cancer", "non-small-cell lung cancer"),
    ("non-small cell lung cancer", "nonsmall cell lung cancer"),
    ("Rolls-Royce", "Rolls Royce"),
    ("Nora_Velde", "Nora Velde"),
    ("IL-2", "IL2"),
    ("interleukin 6", "Interleukin\u20116"),
    ("Inés Muñoz", "Ines Munoz"),
    ("Łódź", "Lodz"),
    ("Tromsø", "Tromso"),
    ("Gießen", "GIESSEN"),
    ("TNF-\u03b1", "TNF alpha"),
    ("TNF\u03b1", "TNF-alpha"),
    ("NF-κB", "NF-kappa B"),
    ("beta-catenin", "β-catenin"),
    ("CO₂", "CO2"),
    ("J. R. R. Tolkien", "J.R.R. Tolkien"),
    ("J. R. R. Tolkien", "JRR Tolkien"),
    ("U.S.A. Today", "USA Today"),
    ("nontoxic goiter", "non-toxic goitre"),
    ("St. Louis", "Saint Louis"),
    ("Johnson & Johnson", "Johnson and Johnson"),
    ("Norvane Systems Inc.", "Norvane Systems, Inc."),
    ("Kestrel Foods Ltd", "Kestrel Foods Limited"),
    ("Αθήνα", "ΑΘΗΝΑ"),
    ("Ростов-на-Дону", "РОСТОВ-НА-ДОНУ"),
    ("İstanbul", "ISTANBUL"),
    ("Diyarbak\u0131r", "DIYARBAKIR"),
    ("cerebral hemorrhage", "cerebral haemorrhage"),
    ("brain tumor", "brain tumour"),
    ("World Health Organization", "World Health Organisation"),
    ("Parkinson disease", "Parkinson's disease"),
]
FORMS = [
    ("Norvane Systems Inc.", "Norvane Systems"),
    ("Norvane GmbH & Co. KG", "Norvane"),
    ("Velde, Nora", "Nora Velde"),
    ("Carcinoma, Renal Cell", "renal cell carcinomas"),
    ("Tromsby_(Norway)", "Tromsby"),
    ("Nora K. Velde", "Nora Velde"),
    ("Jürgen Müller", "Juergen Mueller"),
    ("weight loss", "weight losses"),
    ("ischemia", "ischaemias"),
    ("Arrhythmias", "arrhythmia"),
    ("Москва", "Москвой"),
    ("Анна Соколова", "Анны Соколовой"),
    ("Иван Соколов", "Ивана Соколова"),
    ("Нижний Новгород", "Нижнем Новгороде"),
    ("서울", "서울에서는"),
]
UNLIKE = [
    ("therapist", "the rapist"),
    ("lung cancer", "lung. Cancer"),
    ("lung cancer", "lung, cancer"),
    ("U.S.", "us"),
    ("IL-12", "IL-1-2"),
    ("C++", "C"),
    ("Michael", "Michel"),
    ("William", "Williams"),
    ("Norvane Systems Inc.", "Norvane"),
    ("Target Corp.", "target"),
    ("Windows", "window"),
    ("Москва", "москвич"),
    ("서울", "서울대학교"),
]


@pytest.mark.parametrize(("name", "written"), [*ALIKE, *(pair[::-1] for pair in ALIKE), *FORMS])
def test_spelling_variants_of_a_name_match(name, written):
    assert link_names({"e": [name]}, f"We saw {written} there") == [(written, "e")]


@pytest.mark.parametrize(("name", "written"), UNLIKE)
def test_a_different_name_does_not_match(name, written):
    assert link_names({"e": [name]}, f"We saw {written} there") == []


@pytest.mark.parametrize(
    "pair", [("Léon", "Leon"), ("IL-2", "IL2"), ("Kestrel Inc.", "Kestrel"), ("US", "U.S.")]
)
def test_the_exact_spelling_wins(pair):
    entities = {name: [name] for name in pair}
    for name in pair:
        assert link_names(entities, f"We saw {name}.") == [(name, name)]


@pytest.mark.parametrize(
    ("language", "name", "text", "written"),
    [
        ("de", "Berlin", "Berlins Hafen", "Berlins"),
        ("en", "Berlin", "Berlins Hafen ist klein.", "Berlins"),
        ("sv", "Stockholm", "Stockholms hamn", "Stockholms"),
        ("pl", "Warszawa", "Mieszka w Warszawie.", "Warszawie"),
        ("cs", "Brno", "Bydlí v Brně.", "Brně"),
        ("fi", "Oulu", "Hän asuu Oulussa.", "Oulussa"),
        ("hu", "Budapest", "Budapesten él.", "Budapesten"),
        ("tr", "Ankara", "Ankara'da doğdu.", "Ankara"),
        ("uk", "Полтава", "Вона з Полтави.", "Полтави"),
        ("el", "Αθήνα", "της Αθήνας", "Αθήνας"),
    ],
)
def test_inflected_forms_of_a_name_match(language, name, text, written):
    assert link_names({"e": [name]}, text, language=language) == [(written, "e")]


@pytest.mark.parametrize(
    ("name", "kind", "text", "expected"),
    [
        ("IMPACT", "gene", "Impact was large. The impact of IMPACT", ["IMPACT"]),
        ("CLOCK", None, "Around the clock, CLOCK and its clocks", ["CLOCK"]),
        ("ZORAFENIB", None, "We gave zorafenib", ["zorafenib"]),
        ("FEVER", "adverse reaction", "Fever, and a fever", ["Fever", "fever"]),
        ("LONDON", "city", "London is large", ["London"]),
        ("Fever", None, "A high fever", ["fever"]),
        ("Pain", "Disease", "In pain", ["pain"]),
        ("Cocaine", "Chemical", "On cocaine", ["cocaine"]),
        ("Heart Failure", None, "In heart failure", ["heart failure"]),
        ("Fever", "album", "A fever. She sang Fever", ["Fever"]),
        ("Reading", None, "She was reading in Reading", ["Reading"]),
        ("Reading", "city", "Reading is fun, and she likes reading.", []),
        ("Apple", "Q4830453", "Apple sold no apples.", ["Apple"]),
        ("It", "novel", "It rained as she read It", ["It"]),
        ("The Who", "band", "Of the who and why, The Who sang", ["The Who"]),
        ("London", "city", "born in london", ["london"]),
    ],
)
def test_a_common_word_is_not_a_name(name, kind, text, expected):
    result = link_names({"e": [name]}, text, types={"e": [kind] if kind else []})
    assert [surface_form for surface_form, _ in result] == expected


def test_a_long_text_is_searched_as_a_whole(monkeypatch):
    text = "Nora Velde left xTromsby for Tromsby. " * 40
    entities = {"n": ["Nora Velde"], "t": ["Tromsby"]}
    monkeypatch.setattr(keys, "CHUNK_LENGTH", 53)
    monkeypatch.setattr(keys, "CHUNK_OVERLAP", 20)
    assert link_names(entities, text) == [("Nora Velde", "n"), ("Tromsby", "t")] * 40


WRITTEN = st.sampled_from([text for pair in ALIKE + FORMS + UNLIKE for text in pair])


@given(st.lists(WRITTEN, min_size=1, max_size=30), st.lists(WRITTEN, min_size=5, max_size=20))
def test_a_search_for_one_alias_finds_every_text_that_it_matches(aliases, words):
    text = " ".join(words)
    for match in Matcher([(name, name, "name") for name in aliases], plurals=True).find_matches(
        text
    ):
        for alias in match.candidates:
            assert Matcher([alias], plurals=True).has_match(text[match.start : match.end])
