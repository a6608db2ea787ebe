import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from factmill.linking.discovery.ner_spans import PredictedSpan, trim_span
from factmill.linking.discovery.new_entities import NewEntityLinker, build_provisional_id
from factmill.linking.discovery.similar import SimilarNameIndex, extract_stems
from factmill.linking.word_frequency import Vocabulary
from tests.linking.helpers import build_linker

KB = {
    "smith": ["Smith"],
    "york": ["New York"],
    "neuro": ["neuropathy", "N"],
    "ada": ["Ada Lovelace"],
}
TYPES = {"smith": ["person"], "york": ["city"], "neuro": ["disease"], "ada": ["person"]}


def parse_marked_text(marked):
    """A predicted span is written [name|type] or [name|type|confidence]."""
    text, predictions = "", []
    for index, part in enumerate(re.split(r"\[(.*?)\]", marked)):
        if index % 2:
            part, entity_type, confidence = [*part.split("|"), 0.9][:3]
            predictions.append(
                PredictedSpan(len(text), len(text + part), entity_type, float(confidence))
            )
        text += part
    return text, predictions


def link_marked_text(marked, similar=lambda name, entity_type: None):
    """Each mention, with its entity's name if that is new and else its id."""
    text, predictions = parse_marked_text(marked)
    mentions = NewEntityLinker(build_linker(KB, types=TYPES), ["disease"], similar).link_mentions(
        text, predictions
    )
    return [(text[item.start : item.end], item.name or item.entity_id) for item in mentions]


@pytest.mark.parametrize(
    ("predicted", "expected"),
    [
        ("Texas Instruments (", "Texas Instruments"),
        ("(Zoe Quill)", "Zoe Quill"),
        ("Zoe Quill's", "Zoe Quill"),
        ("the Marrow Trust of", "Marrow Trust"),
        ('"Norvane Inc.",', "Norvane Inc."),
        ("Norvane.", "Norvane"),
        ("poly(ethylene glycol)", "poly(ethylene glycol)"),
        *[(junk, None) for junk in ("Jr", "However", "1867", "(", "Dr")],
    ],
)
def test_a_span_is_trimmed_to_the_name(predicted, expected):
    text = f"and {predicted} too"
    span = trim_span(text, PredictedSpan(4, 4 + len(predicted), "", 0.9), Vocabulary("en"))
    assert (span and text[span.start : span.end]) == expected


@given(st.text("Ab ()[].,'s\n-", max_size=14))
def test_no_trimmed_name_has_an_unbalanced_bracket_or_edge_punctuation(text):
    if span := trim_span(text, PredictedSpan(0, len(text), "", 0.9), Vocabulary("en")):
        name = text[span.start : span.end]
        assert name == name.strip(" ,-\n")
        assert (name.count("("), name.count("[")) == (name.count(")"), name.count("]"))


def test_a_persons_names_are_one_entity():
    text = "[Maddy Jo Dychtwald|person] met Ada Lovelace. [Maddy|person] spoke. So did Dychtwald, "
    text += "or [Maddy Dychtwald|person], and [Ada Augusta Lovelace|person]."
    full = "Maddy Jo Dychtwald"
    assert [entity for _, entity in link_marked_text(text)] == [
        full,
        "ada",
        full,
        full,
        full,
        "ada",
    ]


def test_a_surname_is_the_new_persons_even_if_the_kb_has_it():
    assert link_marked_text("[John Smith|person] sang. Smith left.") == [
        ("John Smith", "John Smith"),
        ("Smith", "John Smith"),
    ]


def test_short_forms_join_an_organisation_but_not_a_place():
    mentions = link_marked_text(
        "the [Marrow Rope Works|org] (MRW) and the [Works|org]. MRW left [York|city]."
    )
    assert [entity for _, entity in mentions] == ["Marrow Rope Works"] * 4 + ["York"]
    assert link_marked_text("in New York and [York|city]")[1] == ("York", "York")


def test_only_a_confident_longer_name_overrides_a_kb_name():
    assert link_marked_text("an [optic neuropathy|disease]") == [("optic neuropathy",) * 2]
    assert link_marked_text("a [mild neuropathy|disease|0.2]") == [("neuropathy", "neuro")]
    assert link_marked_text("a [mild neuropathy|disease|0.5]") == [("neuropathy", "neuro")]
    assert link_marked_text("in [New York Harbour|city|0.5]") == [("New York Harbour",) * 2]
    assert link_marked_text("in New [York Harbour|city]") == [("New York", "york")]


def test_a_single_letter_needs_its_entity_spelled_out():
    assert link_marked_text("with [N|disease] = 12") == []
    assert link_marked_text("N means neuropathy") == [("N", "neuro"), ("neuropathy", "neuro")]


def test_dates_and_common_words_are_not_entities():
    assert (
        link_marked_text(
            "It is [nowadays|person] kept on [30 April|work]. [Furniture|person|0.6] too."
        )
        == []
    )


def test_one_word_names_of_two_types_get_distinct_ids():
    assert build_provisional_id("Mirel", "city") != build_provisional_id("Mirel", "person")
    assert build_provisional_id("Zoe  QUILL", "city") == build_provisional_id("Zoe Quill", "person")


def test_a_variant_of_a_common_noun_is_the_kbs_entity():
    near = {"liver damage": [1, 0], "liver injury": [1, 0.1], "liver cancer": [0.3, 1]}
    near |= {"liver fluke": [-1, 1], "liver injury 2": [1, 0.1]}
    aliases = [("injury", "liver injury", "name"), ("cancer", "liver cancer", "name")]
    names = SimilarNameIndex(
        lambda stem: [alias for alias in aliases if stem in extract_stems(alias[1])],
        lambda _: ["disease"],
        lambda t: np.array([near[x] for x in t]),
    )
    assert link_marked_text("some [liver damage|disease]", names.find_entity) == [
        ("liver damage", "injury")
    ]
    assert names.find_entity("liver damage", "drug") is None
    assert (
        names.find_entity("liver fluke", "disease")
        is names.find_entity("liver injury 2", "disease")
        is None
    )
