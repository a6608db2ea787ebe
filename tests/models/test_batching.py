"""The GPU code paths, without a GPU. Reading a value from the `meta` device raises an error."""

from copy import deepcopy
from importlib import import_module

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from factmill.models.batching import apply_in_fixed_batches
from factmill.models.deberta import patch_deberta_attention, skew_logits
from factmill.models.extractor import plan as reader_plan
from factmill.models.extractor.reader import Reader
from factmill.models.tagger.chunks import split_chunks
from factmill.models.tagger.tagger import Tagger, TaggerConfig
from factmill.models.training import loop
from tests.models.extractor.test_reader import build_corpus
from tests.models.test_gpu import DEBERTA_CONFIG, SHAPE, TOKENS

META = torch.device("meta")


def build_deberta():
    torch.manual_seed(0)
    options = DEBERTA_CONFIG | SHAPE | {"initializer_range": 0.2, "intermediate_size": 64}
    config = transformers.DebertaV2Config(vocab_size=len(TOKENS), **options)
    return transformers.DebertaV2Model(config).eval()


def build_tokenizer():
    return transformers.BertTokenizer(vocab={token: index for index, token in enumerate(TOKENS)})


@given(st.integers(1, 40), st.integers(1, 9), st.integers(0, 100))
def test_fixed_batches_have_one_shape_and_keep_the_rows(row_count, width, token_budget):
    values, shapes = torch.arange(row_count * width).view(row_count, width), set()

    def double(attention_mask, rows):
        shapes.add(rows.shape)
        assert attention_mask.any(1).all()
        return 2 * rows

    assert apply_in_fixed_batches(double, token_budget, values >= 0, values).equal(2 * values)
    assert shapes == {(max(token_budget // width, 1), width)}


@pytest.mark.parametrize("length", [1, 2, 7])
def test_skewing_equals_gathering_by_distance(length):
    logits, positions = torch.randn(3, length, 2 * length), torch.arange(length)
    indexes = length + positions - positions[:, None]
    assert skew_logits(logits, length).equal(logits.gather(2, indexes.expand(3, -1, -1)))


def test_fused_attention_has_the_outputs_and_gradients_of_transformers(monkeypatch):
    monkeypatch.setattr("factmill.models.deberta.UNFUSED_DEVICE_TYPES", ())
    plain = build_deberta()
    patch_deberta_attention(patched := deepcopy(plain))
    token_ids = torch.randint(5, len(TOKENS), (2, 200))
    mask = torch.arange(200) < torch.tensor([[200], [37]])

    def compute_results(model):
        states = model(token_ids, mask)[0][mask]
        return states, torch.autograd.grad(states[:, 0].mean(), list(model.encoder.parameters()))

    torch.testing.assert_close(*map(compute_results, (patched, plain)), rtol=1e-3, atol=1e-4)


def test_the_tagger_has_the_same_logits_in_batches(monkeypatch):
    monkeypatch.setattr("factmill.models.device.get_precision", lambda _: torch.float32)
    tagger = Tagger(build_deberta(), build_tokenizer(), TaggerConfig(["person"], [])).eval()
    texts = ["we met Curie today. " * count for count in (1, 40, 2, 1, 9)]
    chunks = [chunk for text in texts for chunk in split_chunks(tagger.tokenizer, text)]
    actual, expected = tagger._compute_batched_logits(chunks), tagger._compute_logits(chunks)
    torch.testing.assert_close(actual, expected, rtol=1e-3, atol=1e-4)


def test_training_reads_no_value_from_the_device(monkeypatch):
    adam = import_module("torch.optim.adam")
    monkeypatch.setattr(adam, "_device_dtype_check_for_fused", lambda _: None)
    reader = Reader(build_deberta(), build_tokenizer(), n_types=1, n_relations=1)
    reader.move_to_device(META, training=True)
    plan = reader_plan.build_reader_spec(
        reader, build_corpus()[:40], epochs=1, learning_rate=1e-3, seed=0
    )
    loop.fit_network(reader, plan, checkpoint=None)
    assert len(plan.epochs[0]) > 1
    assert all(optimiser.state for optimiser in plan.optimisers)


def test_prefetching_keeps_the_order_of_the_batches():
    plan = loop.TrainingSpec([], torch.tensor, [], seed=0, collate=str)
    assert list(loop._prefetch_inputs(plan, range(4), META)) == ["0", "1", "2", "3"]
