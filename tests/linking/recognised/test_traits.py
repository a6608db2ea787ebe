"""Birth years and occupations, and the namesakes that they tell apart."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factmill.linking.linker import LinkedSpan
from factmill.linking.recognised.lexicon import load_lexicon
from factmill.linking.recognised.traits import Traits, find_traits, label_namesakes

NAME = "Henrik Olsen"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Henrik Olsen (born 3 May 1950) is a Danish painter.", Traits(1950, ("art",))),
        ("Henrik Olsen (3 May 1850 \u2013 1 June 1920) left.", Traits(1850, ())),
        ("Henrik Olsen was born in Aarhus in 1950.", Traits(1950, ())),
        ("They signed the midfielder Henrik Olsen.", Traits(None, ("sport",))),
        ("Henrik Olsen, a chemist from Odense, spoke.", Traits(None, ("science",))),
        ("Henrik Olsen is a poet and footballer.", Traits(None, ("art", "sport"))),
        ("Henrik Olsen is a 2014 drama film about a painter.", Traits(None, ("thing",))),
        ("Henrik Olsen is the son of a painter.", None),
        ("The mayor was Henrik Olsen (1990\u20131994).", None),
        ("Henrik Olsen met a painter in 1950.", None),
    ],
)
def test_traits_are_read_from_the_words_around_a_name(text, expected):
    start = text.index(NAME)
    mention = LinkedSpan(start, start + len(NAME), "id", "ner", name=NAME)
    assert find_traits(text, [mention], load_lexicon("en")).get("id") == expected


PAINTER, PLAYER = Traits(None, ("art",)), Traits(None, ("sport",))


@pytest.mark.parametrize(
    ("traits", "expected"),
    [
        ([PAINTER, PLAYER], ["art", "sport"]),
        ([PAINTER, PLAYER, Traits(None, ("art", "sport"))], [None] * 3),
        ([Traits(1950, ("art",)), Traits(1951, ("sport",))], [None] * 2),
        ([Traits(1950, ()), PAINTER], [None] * 2),
        ([Traits(1950, ("art",)), Traits(1980, ()), PAINTER], ["1950", "1980", "1950"]),
        ([Traits(1950, ()), Traits(1980, ()), PAINTER], ["1950", "1980", None]),
    ],
)
def test_only_conflicting_traits_make_namesakes(traits, expected):
    assert list(map(label_namesakes(traits).get, traits)) == expected


TRAITS = st.builds(
    Traits, st.sampled_from([None, 1950, 1951, 1980]), st.sampled_from([("art",), ("art", "law")])
)


@given(st.lists(TRAITS | st.just(PLAYER), max_size=6), st.randoms())
def test_labels_are_invariant_to_the_order_of_the_texts(traits, generator):
    assert label_namesakes(generator.sample(traits, len(traits))) == label_namesakes(traits)
