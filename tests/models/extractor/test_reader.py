import os
import random
import re
from copy import deepcopy

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from factmill import InputError
from factmill.models import batching, device
from factmill.models.deberta import patch_deberta_attention
from factmill.models.extractor import plan as reader_plan
from factmill.models.extractor import scoring, timing
from factmill.models.extractor.batches import collate_batch
from factmill.models.extractor.inputs import Entity, Example, Mention, Passage
from factmill.models.extractor.negation_augmentation import find_statements, sample_negations
from factmill.models.extractor.plan import build_reader_spec
from factmill.models.extractor.pretrained import load_pretrained_encoder
from factmill.models.extractor.reader import Reader
from factmill.models.extractor.scoring import score_passages
from factmill.models.training import loop as training
from factmill.models.training.loop import fit_network
from factmill.settings.presets import DEBERTA

CPU = torch.device("cpu")
NAMES = ["paris", "london", "rome", "berlin", "ford", "apple", "curie", "tokyo"]


def build_passage(head, cue, tail, *, padding=0, labelled=False):
    before = "the city " * padding
    text = f"{before}{head} {cue} {tail}"
    mentions = [
        Mention(len(before), len(before) + len(head), 0, 0),
        Mention(len(text) - len(tail), len(text), 1, 0),
    ]
    entities = [Entity(head, [0], [0], [0]), Entity(tail, [], [0], [0])]
    examples = [Example(0, 1, [0] * (cue == "founded"), 1), Example(1, 0, [], 1)]
    return Passage(text, text, mentions, entities, examples if labelled else [])


def build_corpus():
    rng = random.Random(0)
    pairs = [rng.sample(NAMES, 2) for _ in range(120)]
    return [build_passage(a, rng.choice(["founded", "died"]), b, labelled=True) for a, b in pairs]


def build_reader(encoder):
    torch.manual_seed(0)
    return Reader(*load_pretrained_encoder(str(encoder)), n_types=1, n_relations=1).eval()


def train_reader(reader, passages, epochs, checkpoint=None):
    plan = build_reader_spec(reader, passages, epochs=epochs, learning_rate=1e-3, seed=0)
    fit_network(reader, plan, checkpoint=checkpoint)


def compute_logits(reader, passages):
    scores = score_passages(reader, passages)
    actual = zip(scores.passage, scores.head_mention, scores.logit, strict=True)
    return {(passages[index].id, head): logit for index, head, logit in actual}


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16, torch.float16])
def test_it_learns_the_cue_and_the_direction(tiny_encoder, monkeypatch, precision):
    monkeypatch.setattr(device, "get_precision", lambda _: precision)
    reader = build_reader(tiny_encoder).move_to_device(CPU, training=True)
    train_reader(reader, build_corpus(), 30)
    reader.move_to_device(CPU, training=False)
    actual = compute_logits(
        reader, [build_passage("oslo", cue, "intel") for cue in ("founded", "died")]
    )
    assert actual.pop(("oslo founded intel", 0)) > 1
    assert all(logit < -1 for logit in actual.values())
    assert all(
        z < 0
        for z in compute_logits(reader, [build_passage("oslo", "never founded", "intel")]).values()
    )


def test_scores_are_invariant_to_padding_and_to_the_batch(tiny_encoder, monkeypatch):
    monkeypatch.setattr(device, "get_precision", lambda _: torch.float32)
    reader = build_reader(tiny_encoder)
    items = reader.tokenizer([build_passage("rome", "died", "ford", padding=n) for n in (0, 9, 70)])
    with torch.no_grad():
        batched_result = reader(collate_batch(items, 1))[0]
        single_result = torch.cat([reader(collate_batch([item], 1))[0] for item in items])
    assert torch.allclose(batched_result, single_result, atol=1e-5)


def test_bf16_scores_are_invariant_to_the_batch(tiny_encoder, monkeypatch):
    monkeypatch.setattr(device, "get_precision", lambda _: torch.bfloat16)
    reader = build_reader(tiny_encoder).move_to_device(CPU, training=False)
    passages = [
        build_passage(name, "died", "oslo", padding=index) for index, name in enumerate(NAMES)
    ]
    single_result = {
        key: value for one in passages for key, value in compute_logits(reader, [one]).items()
    }
    assert compute_logits(reader, passages) == pytest.approx(single_result, abs=1e-5)


def test_a_passage_in_which_no_pair_fits_has_no_scores(tiny_encoder):
    passage = build_passage("rome", "died", "ford")
    passage.entities = [entity._replace(tail_relations=[]) for entity in passage.entities]
    assert compute_logits(build_reader(tiny_encoder), [passage]) == {}


def test_a_passage_longer_than_the_encoder_is_not_truncated(tiny_encoder):
    reader = build_reader(tiny_encoder)
    batch = collate_batch(
        reader.tokenizer([build_passage("rome", "[SEP]", "ford", padding=100)]), 1
    )
    assert batch.token_ids.size(1) > batch.width
    marked = [batch.token_ids[0][cover > 0] for cover in batch.mention_mask[0]]
    assert [reader.tokenizer.pretrained.decode(ids) for ids in marked] == ["rome", "ford"]


@pytest.fixture(scope="module")
def tokenizer(tiny_encoder):
    return build_reader(tiny_encoder).tokenizer


@given(st.lists(st.sampled_from([*NAMES, ".", "the"]), min_size=1, max_size=400))
def test_chunks_preserve_tokens_and_mention_offsets(tokenizer, words):
    text = " ".join(words)
    mentions = [Mention(*actual.span(), 0, 0) for actual in re.finditer(r"\S+", text)]
    (item,) = tokenizer([Passage("", text, mentions, [])])
    ids = tokenizer.pretrained.convert_tokens_to_ids(words)
    assert [token for chunk in item.chunks for token in chunk[1:-1]] == ids
    assert [item.chunks[chunk][index] for chunk, index in item.spans[:, 0]] == ids
    assert max(map(len, item.chunks)) <= item.width <= 64


def test_a_long_passage_is_cut_between_sentences(tokenizer):
    (item,) = tokenizer([Passage("", "ford founded the ford city . " * 50, [], [])])
    assert len(item.chunks) > 4
    assert {tokenizer.pretrained.decode(chunk[-2]) for chunk in item.chunks} == {"."}


@pytest.mark.parametrize(("requested_count", "expected_count"), [(0, 4), (1, 1), (6, 6), (9, 6)])
def test_the_lowest_layers_are_kept(tiny_encoder, tmp_path, requested_count, expected_count):
    small, tokenizer = load_pretrained_encoder(str(tiny_encoder))
    small.config.num_hidden_layers = 6
    (reference := transformers.BertModel(small.config)).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    layers = load_pretrained_encoder(str(tmp_path), requested_count)[0].encoder.layer
    torch.testing.assert_close(
        layers.state_dict(), reference.encoder.layer[:expected_count].state_dict()
    )


def test_an_encoder_that_lists_its_layers_is_stored_without_the_top_ones(tiny_encoder, tmp_path):
    sizes = {"hidden_size": 32, "num_hidden_layers": 6, "num_attention_heads": 2}
    transformers.ModernBertModel(transformers.ModernBertConfig(**sizes)).save_pretrained(tmp_path)
    load_pretrained_encoder(str(tiny_encoder))[1].save_pretrained(tmp_path)
    (reader := build_reader(tmp_path)).save_to_directory(tmp_path / "stored")
    stored = Reader.from_directory(tmp_path / "stored", n_types=1, n_relations=1)
    assert len(stored.encoder.transformer.layers) == 4
    assert compute_logits(stored, build_corpus()[:2]) == pytest.approx(
        compute_logits(reader, build_corpus()[:2])
    )


def test_a_deberta_keeps_a_third_of_its_layers_and_is_stored_small(tmp_path):
    reader = build_reader(DEBERTA)
    assert len(reader.encoder.transformer.encoder.layer) == 4
    reader.save_to_directory(tmp_path)
    reader.store_int8_copy(tmp_path, build_corpus()[:8])
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 200 * 2**20
    passages = [build_passage("ford", "founded", "oslo", padding=n) for n in (0, 30, 124, 300)]
    exact = compute_logits(reader, passages)
    stored = Reader.from_directory(tmp_path, n_types=1, n_relations=1)
    torch.testing.assert_close(stored.state_dict(), reader.state_dict(), rtol=0, atol=0)
    int8_reader = Reader.load_for_scoring(tmp_path, CPU, n_types=1, n_relations=1)
    assert int8_reader.encoder.int8
    assert compute_logits(int8_reader, passages) == pytest.approx(exact, abs=0.1)


@pytest.fixture(scope="module")
def two_layer_deberta():
    """The transformer, which a test must copy, and its tokenizer."""
    return load_pretrained_encoder(DEBERTA, 2)


@pytest.mark.parametrize("precision", [torch.bfloat16, torch.float16])
def test_a_deberta_trains_and_scores_in_half_precision(two_layer_deberta, monkeypatch, precision):
    torch.manual_seed(0)
    transformer, tokenizer = two_layer_deberta
    reader = Reader(deepcopy(transformer), tokenizer, n_types=1, n_relations=1).eval()
    passages = [build_passage("ford", "founded", "oslo", padding=n, labelled=True) for n in (0, 2)]
    before = compute_logits(reader, passages)
    with monkeypatch.context() as patch:
        patch.setattr(device, "get_precision", lambda _: precision)
        train_reader(reader.move_to_device(CPU, training=True), passages, 1)
    exact = compute_logits(reader, passages)
    assert exact != pytest.approx(before, abs=0.1)
    monkeypatch.setattr(device, "get_precision", lambda _: precision)
    monkeypatch.setitem(batching.TOKEN_BUDGETS, "cpu", 16)
    rounded = compute_logits(reader.move_to_device(CPU, training=False), passages)
    assert rounded == pytest.approx(exact, abs=0.1)


def test_timing_needs_only_the_configuration(tmp_path):
    transformers.DistilBertConfig(dim=32, n_heads=2, dtype="float16").save_pretrained(tmp_path)
    training, scoring = timing.measure_token_seconds(str(tmp_path), 1, CPU)
    assert training > scoring > 0


def test_a_deberta_reads_and_learns_the_same_with_the_patched_attention(two_layer_deberta):
    original, patched = (deepcopy(two_layer_deberta[0]) for _ in range(2))
    patch_deberta_attention(patched)
    for length in (256, 1, 40, 129, 512):
        ids = torch.randint(500, 9000, (2, length), generator=torch.Generator().manual_seed(0))
        attention_mask = torch.arange(length) < torch.tensor([[length], [length // 2 + 1]])
        with torch.set_grad_enabled(length == 129):
            states = [
                model(ids, attention_mask)[0][attention_mask] for model in (original, patched)
            ]
        torch.testing.assert_close(*states)
        if length == 129:
            weights = [
                n.encoder.layer[0].attention.self.key_proj.weight for n in (original, patched)
            ]
            losses = [each[:, 0].square().mean() for each in states]
            torch.testing.assert_close(*torch.autograd.grad(losses, weights))


def interrupt_the_sixth_step(monkeypatch):
    """With a checkpoint after each step. The list gains each batch that training begins."""
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    steps = []

    def fail_once(items, *arguments):
        steps.append(items)
        if len(steps) == 6:
            raise KeyboardInterrupt
        return collate_batch(items, *arguments)

    monkeypatch.setattr(reader_plan, "collate_batch", fail_once)
    return steps


def test_a_resumed_training_ends_with_the_same_weights(tiny_encoder, tmp_path, monkeypatch):
    passages = build_corpus()
    reference = build_reader(tiny_encoder)
    train_reader(reference, passages, 3)
    steps = interrupt_the_sixth_step(monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        train_reader(build_reader(tiny_encoder), passages, 3, tmp_path / "c")
    resumed = build_reader(tiny_encoder)
    train_reader(resumed, passages, 3, tmp_path / "c")
    assert [item.passage.id for item in steps[6]] == [item.passage.id for item in steps[5]]
    resumed.save_to_directory(tmp_path)
    stored = Reader.from_directory(tmp_path, n_types=1, n_relations=1).state_dict()
    for name, weights in reference.state_dict().items():
        assert torch.allclose(weights, stored[name], atol=1e-6), name


@pytest.mark.parametrize("family", ["Bert", "Roberta", "MPNet", "Electra", "DistilBert"])
def test_types_enter_the_trainable_upper_layers(tiny_encoder, family):
    _, tokenizer = load_pretrained_encoder(str(tiny_encoder))
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = getattr(transformers, f"{family}Config")(vocab_size=len(tokenizer), **sizes)
    reader = Reader(transformers.AutoModel.from_config(config), tokenizer, n_types=1, n_relations=1)
    reader.eval().move_to_device(CPU, training=True)
    reader(collate_batch(reader.tokenizer(build_corpus()[:2]), 1))[0].sum().backward()
    trained_names = {name for name, p in reader.encoder.named_parameters() if p.grad is not None}
    assert reader.encoder.types.weight.grad.abs().sum() > 0
    assert all("layer.1." in name for name in trained_names - {"types.weight"})
    assert len(trained_names) > 10


def test_encoder_with_shared_layers_is_rejected(tiny_encoder):
    _, tokenizer = load_pretrained_encoder(str(tiny_encoder))
    config = transformers.AlbertConfig(hidden_size=32, num_attention_heads=2, intermediate_size=8)
    with pytest.raises(InputError, match="stack of separate layers"):
        Reader(transformers.AlbertModel(config), tokenizer, n_types=1, n_relations=1)


def test_negation_augmentation_keeps_names_and_negates_one_pair():
    passages = build_corpus()
    contrasts = sample_negations(passages, list(map(find_statements, passages)), random.Random(0))
    assert len(contrasts) > 10
    for index, changed in contrasts.items():
        head, cue, tail = passages[index].text.split()
        assert cue == "founded"
        assert [changed.text[m.start : m.end] for m in changed.mentions] == [head, tail]
        assert changed.examples == [Example(0, 1, [], 1, (0,)), Example(1, 0, [], 1)]


def test_a_batch_that_does_not_fit_in_memory_is_divided(tiny_encoder, monkeypatch):
    monkeypatch.setattr(device, "get_precision", lambda _: torch.float32)
    monkeypatch.setattr(reader_plan, "_sample_masked_tokens", lambda batch, _: batch.token_ids < 0)

    def compute_outputs():
        reader = build_reader(tiny_encoder)
        train_reader(reader, build_corpus(), 1)
        return compute_logits(reader, build_corpus())

    def collate_or_raise(items, *others):
        if len(items) > 5:
            raise torch.OutOfMemoryError
        return collate_batch(items, *others)

    expected = compute_outputs()
    for module in (reader_plan, scoring):
        monkeypatch.setattr(module, "collate_batch", collate_or_raise)
    assert compute_outputs() == pytest.approx(expected, abs=1e-3)


def test_in_8_bits_scores_are_close_and_invariant_to_the_batch(tiny_encoder, tmp_path, monkeypatch):
    reader = build_reader(tiny_encoder)
    train_reader(reader, build_corpus(), 5)
    reader.save_to_directory(tmp_path)
    reader.store_int8_copy(tmp_path, build_corpus())
    int8_reader = Reader.load_for_scoring(tmp_path, CPU, n_types=1, n_relations=1)
    assert int8_reader.encoder.int8
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
    passages = [
        build_passage(name, "founded", "oslo", padding=9 * index)
        for index, name in enumerate(NAMES)
    ]
    passages += [build_passage(name, "died", "oslo") for name in NAMES]
    batched_result = compute_logits(int8_reader, passages)
    assert batched_result == pytest.approx(compute_logits(reader, passages), abs=0.1)
    single_result = {
        key: value for one in passages for key, value in compute_logits(int8_reader, [one]).items()
    }
    assert batched_result == pytest.approx(single_result, abs=1e-5)

    monkeypatch.setattr("factmill.models.extractor.encoder.INT8_TOLERANCE", 0)
    reader.store_int8_copy(tmp_path, build_corpus())
    assert not Reader.load_for_scoring(tmp_path, CPU, n_types=1, n_relations=1).encoder.int8
