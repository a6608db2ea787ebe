import pytest
from hypothesis import given
from hypothesis import strategies as st

from factmill.models.extractor.inputs import Entity, Example, Passage
from factmill.models.extractor.selection import compute_sampling_probabilities


def build_passage(*bag_sizes, n_entities=6, verified=()):
    """With one labelled pair for each bag size."""
    entities = [Entity(str(index), [], [0], [0]) for index in range(n_entities)]
    examples = [Example(0, 1, [0], size) for size in bag_sizes]
    return Passage("p", "", [], entities, [*examples, Example(1, 0, [], 1, verified)])


def get_sampling_probability(one, among):
    return compute_sampling_probabilities([one, *among])[0]


def test_repeated_common_pair_is_sampled_like_an_unlabelled_passage():
    known = [build_passage(1, 1)] * 600
    assert (
        get_sampling_probability(build_passage(9), known)
        == get_sampling_probability(build_passage(), known)
        == 0.1
    )
    assert (
        get_sampling_probability(build_passage(2), known)
        == get_sampling_probability(build_passage(9, 9, 9), known)
        == 1
    )


def test_where_every_fact_is_repeated_often_the_labelled_passages_are_known():
    assert get_sampling_probability(build_passage(50), [build_passage(40)] * 600) == 1


def test_short_passages_with_no_label_are_still_read_since_they_hold_the_only_negatives():
    known = [build_passage(1, n_entities=2)] * 2000
    assert get_sampling_probability(build_passage(n_entities=2), known) == 0.5


@pytest.mark.parametrize(("n_empty", "chance"), [(99, 1), (399, 0.5), (5000, 0.4)])
def test_with_few_known_passages_the_empty_ones_are_read_in_proportion(n_empty, chance):
    assert (
        get_sampling_probability(
            build_passage(), [build_passage(1)] * 100 + [build_passage()] * n_empty
        )
        == chance
    )


@given(st.lists(st.lists(st.integers(1, 99), max_size=3), max_size=20))
def test_a_verdict_is_always_read_and_no_passage_is_left_out(bags):
    ruled, *others = compute_sampling_probabilities(
        [build_passage(verified=(0,)), *(build_passage(*sizes) for sizes in bags)]
    )
    assert ruled == 1
    assert all(0 < chance <= 1 for chance in others)
