import pytest

from tests.linking.helpers import build_linker, link_names

LONDONS = {"uk": ["London"], "ca": ["London"], "on": ["Ontario"], "t": ["Thames"]}
CITIES = {"uk": ["city"], "ca": ["city"]}


def link_entity_ids(entities, text, **kb):
    return [entity_id for _, entity_id in link_names(entities, text, **kb)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She was born in London.", ["uk"]),
        ("She left Ontario's London for good. London is small.", ["on", "ca", "ca"]),
        ("London, Ontario has a Thames too. London grew.", ["ca", "on", "t", "ca"]),
        ("She read Jack London.", [None]),
    ],
)
def test_an_ambiguous_name_links_to_the_dominant_entity_by_default(text, expected):
    near = {"uk": ["t", *"abcdefg"], "ca": ["on"]}
    assert link_entity_ids(LONDONS, text, types=CITIES, near=near) == expected


@pytest.mark.parametrize(
    ("kind", "one", "other"), [("city", 9, 7), ("city", 2, 0), ("person", 6, 0)]
)
def test_indistinguishable_candidates_stay_unresolved(kind, one, other):
    near = {"uk": map(str, range(one)), "ca": map(str, range(other))}
    near = {key: list(values) for key, values in near.items()}
    assert link_entity_ids(
        LONDONS, "About London.", types={"uk": [kind], "ca": [kind]}, near=near
    ) == [None]


def test_a_name_with_many_candidates_is_indexed_once():
    entities = {str(n): ["Nora Velde"] for n in range(5000)} | {"t": ["Tromsby"]}
    built = build_linker(entities, near={"17": ["t"]})
    asked, profile = [], built.profile
    built.profile = lambda key: asked.append(key) or profile(key)
    mentions = built.link_mentions("Nora Velde saw Tromsby. " * 20)
    assert {item.entity_id for item in mentions} == {"17", "t"}
    assert len(asked) < 5100


PEOPLE = {"a": ["Ada Lovelace"], "b": ["Ada Byron"], "w": ["Will Quist"], "c": ["Calder Bay"]}
TYPES = {"a": ["person"], "b": ["person"], "w": ["person"], "c": ["city"]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ada? Ada Lovelace wrote. Ada met Ada Smith.", ["a", "a"]),
        ("Ada Lovelace met Ada Byron. Ada left.", ["a", "b", None]),
        ("Will Quist came. Will it last? We asked Will.", ["w", "w"]),
        ("Calder Bay is in Calder.", ["c"]),
        ("Ada Lovelace, or A. Lovelace, but not B. Lovelace.", ["a", "a"]),
    ],
)
def test_a_partial_person_name_links_when_unambiguous(text, expected):
    assert link_entity_ids(PEOPLE, text, types=TYPES) == expected


@pytest.mark.parametrize(
    ("names", "text", "expected"),
    [
        (["renal failure"], "In acute renal failure (ARF); ARF", ["renal failure", "ARF", "ARF"]),
        (["renal failure"], "In non-renal failure (NRF); NRF", ["renal failure"]),
        (["London"], "The University of London (UOL); UOL", ["London"]),
        (["stem cell"], "stem cells (SCs; n = 4), one SC", ["stem cells", "SCs", "SC"]),
        (["methamphetamine", "MAP"], "The mean arterial pressure (MAP); MAP", []),
        (
            ["glyceryl trinitrate", "GTN"],
            "glycerol trinitrate (GTN)",
            ["glycerol trinitrate", "GTN"],
        ),
        (["TNF"], "tumour necrosis factor (TNF); TNF", ["TNF", "TNF"]),
    ],
)
def test_a_document_defines_its_own_abbreviations(names, text, expected):
    assert link_names({"e": names}, text) == [(surface_form, "e") for surface_form in expected]
