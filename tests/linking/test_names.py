import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factmill.linking.normalization import list_spellings, normalize_case
from tests.helpers import ROOT
from tests.linking.helpers import build_linker, link_names

CASES = ROOT.parent / "shared" / "cases" / "linking.jsonl"


NFD = unicodedata.normalize("NFD", "Zürich")
BUSHES = {"a": ["George Bush", "Bush"], "b": ["Kate Bush", "Bush"]}


@pytest.mark.parametrize(
    ("entities", "text", "expected"),
    [
        ({"y": ["York"], "n": ["New York"]}, "New York, York", [("New York", "n"), ("York", "y")]),
        ({"a": ["red sea"], "b": ["sea urchin"]}, "a red sea urchin", [("sea urchin", "b")]),
        ({"p": ["p53"]}, "p530 xp53 p53-null", [("p53", "p")]),
        ({"w": ["WHO"]}, "who told the WHO", [("WHO", "w")]),
        ({"h": ["Hypertension"]}, "mild HYPERTENSION", [("HYPERTENSION", "h")]),
        ({"c": ["Ca"], "s": ["CA"]}, "ca. Ca in CA", [("Ca", "c"), ("CA", "s")]),
        ({"z": ["Zürich"]}, f"ß İ {NFD}.", [(NFD, "z")]),
        ({"c": ["cafe"]}, "cafe\u0301", [("cafe\u0301", "c")]),
        ({"n": ["New York"]}, "in  New\r\n Yo\u00adrk™", [("New\r\n Yo\u00adrk", "n")]),
        ({"o": ["O'Neill"]}, "O\u2019Neill\u2019s", [("O\u2019Neill", "o")]),
        ({"t": ["東京"]}, "彼は東京に住む", [("東京", "t")]),
        (BUSHES, "Kate Bush sang. Bush bowed.", [("Kate Bush", "b"), ("Bush", "b")]),
        (BUSHES, "Bush bowed.", [("Bush", None)]),
        (
            {"m": ["multiple sclerosis"], "x": ["MS"]},
            "multiple sclerosis (MS); MS",
            [("multiple sclerosis", "m"), ("MS", "m"), ("MS", "m")],
        ),
        ({"p": ["Paris"]}, "Paris (France); France", [("Paris", "p")]),
        ({}, "No names", []),
        (
            {"s": ["Seizure"], "a": ["allergy"], "n": ["NSAID"], "v": ["virus"], "w": ["William"]},
            "seizures, allergies, NSAIDs, viruses and Williams",
            [("seizures", "s"), ("allergies", "a"), ("NSAIDs", "n"), ("viruses", "v")],
        ),
        ({"g": ["glass"], "s": ["glasses"]}, "glasses", [("glasses", "s")]),
        (
            {"k": ["Kate Bush"]},
            "Bush? Kate Bush sang. Ms Bush met Jeb Bush on Bush Street.",
            [("Kate Bush", "k"), ("Bush", "k")],
        ),
    ],
)
def test_linking(entities, text, expected):
    assert link_names(entities, text) == expected


MERCURY = {"p": ["Mercury"], "e": ["Mercury"], "sun": ["Sun"]}
TYPES = {"p": ["/astronomy/planet"], "e": ["http://example.org/ChemicalElement"]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mercury is bright.", [None]),
        ("The planet Mercury is small. Mercury is hot.", ["p", "p"]),
        ("The planet Mercury is not Mercury, the element.", ["p", "e"]),
        ("Mercury circles the Sun.", ["p", "sun"]),
    ],
)
def test_an_ambiguous_name_is_resolved_by_type_and_by_context(text, expected):
    assert [
        key for _, key in link_names(MERCURY, text, types=TYPES, near={"p": ["sun"]})
    ] == expected


def test_only_people_have_surnames():
    mentions = link_names({"n": ["New York"]}, "New York is not York.", types={"n": ["city"]})
    assert mentions == [("New York", "n")]


def test_a_surname_does_not_take_another_entitys_name():
    entities = {"p": ["William Boeing"], "c": ["Boeing"]}
    mentions = link_names(entities, "William Boeing founded Boeing.", types={"p": ["person"]})
    assert mentions == [("William Boeing", "p"), ("Boeing", "c")]


def test_a_blocked_alias_is_not_linked_in_any_form():
    entities = {"l": ["lead"], "m": ["Mercury"], "e": ["Mercury"], "k": ["Kate Bush"]}
    blocked = [("", "Lead"), ("e", "mercury"), ("", "Bush")]
    mentions = link_names(entities, "lead leads Mercury; Kate Bush, Bush", blocked=blocked)
    assert mentions == [("Mercury", "m"), ("Kate Bush", "k")]


@pytest.mark.skipif(not CASES.exists(), reason="the linking cases are not beside the checkout")
def test_outside_linking_cases():
    for case in map(json.loads, CASES.read_text("utf-8").splitlines()):
        expected = [(m["start"], m["end"], m["id"]) for m in case["mentions"]]
        mentions = build_linker(case["entities"]).link_mentions(case["text"])
        assert [item[:3] for item in mentions] == expected, case["case"]


TEXT = st.text("ab ÉéİßΣ\u0301\u00ad\u00a0\r\n😀-.", max_size=12)


@given(names=st.lists(TEXT, max_size=4), filler=st.lists(TEXT | st.text(max_size=5), max_size=5))
def test_mention_offsets_span_the_alias(names, filler):
    text = " ".join(part for pair in zip(filler, names * 5, strict=False) for part in pair)
    spans = build_linker({normalize_case(name): [name] for name in names}).link_mentions(text)
    for span, following in zip(spans, [*spans[1:], None], strict=False):
        if span.source == "name" and span.entity_id:
            assert list_spellings(text[span.start : span.end]) & list_spellings(span.entity_id)
        assert following is None or span.end <= following.start
