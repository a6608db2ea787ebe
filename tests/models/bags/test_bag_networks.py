"""The flat, batched parts equal naive versions that take one sentence or one bag at a time."""

from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn.functional import conv1d

from factmill.models.bags.files import build_network
from factmill.models.bags.inputs import Bag, Sentence
from factmill.models.bags.sentence_readers import GraphConvolution, PiecewiseCNN
from factmill.models.extractor.pretrained import load_pretrained_encoder
from factmill.models.side.embedding import embed, load_encoder, store_penultimate_layer_encoder
from factmill.models.side.type_classifier import EntityTypeClassifier
from factmill.models.training.losses import compute_bag_loss, compute_class_weights
from factmill.settings.model import ModelSettings

VECTORS = torch.randn(10, 6, generator=torch.Generator().manual_seed(0))


@st.composite
def sentences(draw):
    words = draw(st.lists(st.integers(0, 9), min_size=1, max_size=9))
    positions = st.integers(0, len(words) - 1)
    head, tail = (tuple(sorted(draw(st.tuples(positions, positions)))) for _ in range(2))
    parents = [draw(st.integers(0, index)) for index in range(len(words))]
    matched = draw(st.lists(st.integers(0, 2), max_size=2))
    return Sentence("", np.array(words), head, tail, np.array(parents), matched=matched)


TYPES = st.lists(st.integers(0, 1), max_size=2)
BAGS = st.lists(
    st.builds(Bag, st.lists(sentences(), min_size=1, max_size=4), TYPES, TYPES),
    min_size=1,
    max_size=4,
)


@cache
def build_test_network(**values):
    torch.manual_seed(0)
    return build_network(ModelSettings(**values), VECTORS, None, n_types=2, n_relations=3).eval()


@given(st.lists(sentences(), min_size=1, max_size=5))
def test_piecewise_pooling_equals_a_naive_reference(batch):
    torch.manual_seed(0)
    reader = PiecewiseCNN(VECTORS)
    kernel = reader.filters.weight.unflatten(1, (3, -1)).transpose(1, 2)
    for sentence, actual in zip(batch, reader(batch), strict=True):
        inputs = reader.input([sentence])[0]
        features = conv1d(inputs.T, kernel, reader.filters.bias, padding=1).T
        one, two = sorted([sentence.head[1] + 1, sentence.tail[1] + 1])
        pieces = [features[:one], features[one:two], features[two:]]
        pooled = [piece.amax(0) if len(piece) else 0 * features[0] for piece in pieces]
        assert torch.allclose(actual, torch.cat(pooled).tanh(), atol=1e-5)


def assert_pooling_equals_reference(pooling, bags):
    model = build_test_network(name="pcnn", pooling=pooling)

    def classify(vector):
        return model.output(vector).log_softmax(-1)

    for bag, actual in zip(bags, model(bags), strict=True):
        x = torch.cat([model.reader([sentence]) for sentence in bag.sentences])
        if pooling == "attention":
            expected = classify(model.attention.query(x.tanh())[:, 0].softmax(0) @ x)
        elif pooling == "one":
            expected = classify(x).amax(0)
        elif pooling == "selective":
            queries = enumerate(model.output.weight)
            expected = torch.stack(
                [classify((x @ q).softmax(0) @ x)[index] for index, q in queries]
            )
        else:
            expected = classify(x.amax(0) if pooling == "max" else x.mean(0))
        assert torch.allclose(actual, expected, atol=1e-5), pooling


@settings(max_examples=40)
@given(bags=BAGS)
@torch.no_grad()
def test_bag_pooling_equals_a_naive_reference(bags):
    for pooling in ("max", "mean", "attention", "one", "selective"):
        assert_pooling_equals_reference(pooling, bags)


@settings(max_examples=40)
@given(bags=BAGS)
@torch.no_grad()
def test_recurrent_models_are_invariant_to_padding_and_batch(bags):
    for name in ("bgwa", "reside"):
        model = build_test_network(name=name)
        expected = torch.cat([model([bag]) for bag in bags])
        assert torch.allclose(model(bags), expected, atol=1e-5), name


def test_graph_convolution_uses_only_tree_neighbours():
    torch.manual_seed(0)
    layer, states, parents = GraphConvolution(4), torch.randn(4, 4), torch.tensor([0, 0, 1, 0])
    changed = states.clone()
    changed[1] += 1
    moved = (layer(states, parents) != layer(changed, parents)).any(1)
    assert moved.tolist() == [True, True, True, False]


def test_losses_match_reference_values():
    labels = torch.tensor([[True, True], [False, False]])
    zeros, ones = torch.zeros(2, 2), torch.ones(3)
    assert compute_bag_loss("sigmoid", zeros, labels, ones).tolist() == pytest.approx(
        [np.log(4)] * 2
    )
    assert compute_bag_loss("squared", zeros, labels, ones).tolist() == [0.5, 0.5]
    log_p = torch.tensor([[0.5, 0.125, 0.375]] * 2).log()
    expected = [np.log(4), -np.log(0.375)]
    assert compute_bag_loss("softmax", log_p, labels, 9 * ones).tolist() == pytest.approx(expected)
    weights = compute_class_weights(torch.tensor([[True]] + [[False]] * 4))
    assert weights.tolist() == pytest.approx([5 / 3, 5 / 6])


def test_the_frozen_reader_gives_the_mean_of_the_second_to_last_layer(tiny_encoder, tmp_path):
    store_penultimate_layer_encoder(str(tiny_encoder), tmp_path)
    texts = ["paris", "the city of london was the capital"]
    actual = embed(load_encoder(tmp_path, torch.device("cpu")), texts)
    transformer, tokenizer = load_pretrained_encoder(str(tiny_encoder))
    for text, vector in zip(texts, actual, strict=True):
        layers = transformer(**tokenizer(text, return_tensors="pt"), output_hidden_states=True)
        assert vector == pytest.approx(layers.hidden_states[-2][0].mean(0).tolist(), abs=3e-3)


def test_type_classifier_learns_multiple_labels():
    features = [["a", "x"], ["b", "x"]] * 20
    classifier = EntityTypeClassifier.train_from_features(
        features, [["/person", "/person/artist"], ["/location"]] * 20, seed=0
    )
    actual = [(row, name) for row, name, _ in classifier.predict_types([["b", "new"], ["a"]])]
    assert actual == [(0, "/location"), (1, "/person"), (1, "/person/artist")]
