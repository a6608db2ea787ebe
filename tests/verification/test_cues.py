"""Cue words, with the real phrase encoder."""

import pytest

from factmill.models.side.related_words import WordNeighbours
from factmill.settings.presets import MINILM
from factmill.verification.cues import ALIAS_STRENGTH, list_related_cues


@pytest.fixture(scope="module")
def find_nearest():
    return WordNeighbours(MINILM).find_nearest


@pytest.mark.parametrize(
    ("template", "name", "expected"),
    [
        ("{head} is a sibling of {tail}", "sibling", {"brother", "sister"}),
        ("{head} acquired {tail}", "acquired", {"bought", "purchased"}),
        ("{head} is married to {tail}", "married to", {"wife", "husband", "wed"}),
    ],
)
def test_related_cues_include_other_wordings(find_nearest, template, name, expected):
    cues = list_related_cues(template, [name], find_nearest)
    assert expected <= cues.keys()
    assert not cues.keys() & {*name.split(), "river", "the"}
    assert all(0 <= strength <= ALIAS_STRENGTH for strength in cues.values())


def test_a_template_of_function_words_has_no_related_cues(find_nearest):
    assert list_related_cues("{head} is in {tail}", ["P17"], find_nearest) == {}
