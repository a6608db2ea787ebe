"""Each network trains and scores on a real GPU, and agrees with the CPU.

They need no DuckDB, Prefect or download: `pytest --noconftest tests/models/test_gpu.py`.
"""

import random
from string import ascii_lowercase

import numpy as np
import pytest
import torch
import transformers

from factmill.models import device as devices
from factmill.models.bags.files import build_network
from factmill.models.bags.inputs import Bag, Sentence
from factmill.models.bags.plan import build_bag_spec
from factmill.models.classifier import WIDTH_STEP
from factmill.models.deberta import patch_deberta_attention
from factmill.models.extractor.pretrained import load_pretrained_encoder
from factmill.models.extractor.reader import Reader
from factmill.models.recognition.recogniser import TokenRecogniser
from factmill.models.tagger.plan import AnnotatedText, NameAnnotation
from factmill.models.tagger.tagger import Tagger
from factmill.models.tagger.training import train_tagger
from factmill.models.training import loop
from factmill.models.verifier.entailment import EntailmentVerifier
from factmill.settings.model import ModelSettings
from tests.models.extractor.test_reader import (
    NAMES,
    build_corpus,
    build_passage,
    build_reader,
    compute_logits,
    interrupt_the_sixth_step,
    train_reader,
)

CPU, GPU = devices.CPU, devices.choose_device("auto")
pytestmark = pytest.mark.skipif(GPU == CPU, reason="there is no GPU")

WORDS = [*NAMES, "oslo", "intel", "founded", "died", "never", "the", "city", "we", "met", "today"]
TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", *WORDS, *ascii_lowercase]
TOKENS += [f"##{letter}" for letter in ascii_lowercase]
SHAPE = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
DEBERTA_CONFIG = {
    "relative_attention": True,
    "position_buckets": 256,
    "share_att_key": True,
    "pos_att_type": ["p2c", "c2p"],
}
SIZES = {"n_types": 1, "n_relations": 1}


def save_random_checkpoint(directory, kind, **config):
    """A checkpoint with random weights, which can spell any word."""
    vocabulary = {token: index for index, token in enumerate(TOKENS)}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(directory)
    torch.manual_seed(0)
    kind(kind.config_class(vocab_size=len(TOKENS), **config)).save_pretrained(directory)
    return str(directory)


@pytest.fixture(scope="module", params=["Bert", "DebertaV2", "MPNet"])
def encoder(tmp_path_factory, request):
    model_class = getattr(transformers, f"{request.param}Model")
    config = DEBERTA_CONFIG if request.param == "DebertaV2" else {}
    directory = tmp_path_factory.mktemp("encoder")
    return save_random_checkpoint(directory, model_class, intermediate_size=64, **config, **SHAPE)


@pytest.fixture(params=[torch.bfloat16, torch.float16, torch.float32], ids=str)
def each_precision(request, monkeypatch):
    """Those of new, older and old cards."""
    monkeypatch.setattr(
        devices, "get_precision", lambda on: torch.float32 if on == CPU else request.param
    )


def test_gpu_trained_reader_matches_cpu_scores(encoder, each_precision, tmp_path):
    reader = build_reader(encoder).move_to_device(GPU, training=True)
    train_reader(reader, build_corpus(), 30)
    reader.save_to_directory(tmp_path)
    reader.store_int8_copy(tmp_path, build_corpus())
    asked = [build_passage("oslo", cue, "intel") for cue in ("founded", "died")]
    there = compute_logits(Reader.load_for_scoring(tmp_path, GPU, **SIZES), asked)
    here = compute_logits(Reader.load_for_scoring(tmp_path, CPU, **SIZES), asked)
    stated = ("oslo founded intel", 0)
    assert there[stated] == pytest.approx(here[stated], abs=0.2)
    assert there.pop(stated) > 1
    assert all(logit < -1 for logit in there.values())


def test_scores_are_invariant_to_the_batch(encoder, each_precision):
    reader = build_reader(encoder).move_to_device(GPU, training=False)
    passages = [
        build_passage(name, "died", "oslo", padding=n) for name in NAMES for n in (0, 1, 40, 300)
    ]
    single_result = {
        key: value for one in passages for key, value in compute_logits(reader, [one]).items()
    }
    assert compute_logits(reader, passages) == pytest.approx(single_result, abs=1e-5)


def test_training_resumes_from_its_checkpoint(encoder, tmp_path, monkeypatch):
    steps = interrupt_the_sixth_step(monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        train_reader(
            build_reader(encoder).move_to_device(GPU, training=True),
            build_corpus(),
            30,
            tmp_path / "saved",
        )
    reader = build_reader(encoder).move_to_device(GPU, training=True)
    train_reader(reader, build_corpus(), 30, tmp_path / "saved")
    assert [item.passage.id for item in steps[6]] == [item.passage.id for item in steps[5]]
    assert (
        compute_logits(reader, [build_passage("oslo", "founded", "intel")])["oslo founded intel", 0]
        > 1
    )


def test_gpu_trained_tagger_finds_unseen_names(encoder, each_precision, tmp_path):
    rng, texts = random.Random(0), []
    for _ in range(240):
        name = "".join(rng.choices(ascii_lowercase, k=rng.randrange(4, 8))).title()
        texts.append(
            AnnotatedText(f"we met {name} today.", [NameAnnotation(7, 7 + len(name), "person")])
        )
    assert train_tagger(load_pretrained_encoder(encoder), texts, tmp_path / "tagger", GPU, 0)
    for device in (GPU, CPU):
        (actual,) = Tagger.from_directory(tmp_path / "tagger", device).predict_spans(
            ["we met Zorvan today."]
        )
        assert [name[:3] for name in actual] == [(7, 13, "person")]
    tagger = Tagger.from_directory(tmp_path / "tagger", GPU)
    texts = [marked.text * (1 + index % 30) for index, marked in enumerate(texts)]
    for text, batched_result in list(zip(texts, tagger.predict_spans(texts), strict=True))[::25]:
        (single_result,) = tagger.predict_spans([text])
        assert [name[:3] for name in single_result] == [name[:3] for name in batched_result]
        assert [name[3] for name in single_result] == pytest.approx(
            [n[3] for n in batched_result], abs=1e-5
        )


@pytest.mark.parametrize("name", ["mimlcnn", "pcnn", "pcnn-att", "bgwa", "reside"])
def test_gpu_trained_bag_model_matches_cpu_scores(name):
    draw = np.random.default_rng(0)

    def build_bag(cue):
        words = np.array([draw.integers(2, 10), cue, *draw.integers(2, 10, 3)])
        sentence = Sentence("", words, (0, 0), (2, 2), np.array([1, 1, 1, 2, 3]))
        return Bag([sentence] * draw.integers(1, 4), [0], [0], [0] * cue)

    bags = [build_bag(index % 2) for index in range(200)]
    torch.manual_seed(0)
    settings = ModelSettings(name=name, epochs=30)
    network = build_network(settings, torch.randn(10, 6), None, **SIZES).to(GPU)
    assert (
        loop.fit_network(network, build_bag_spec(network, bags[:160], bags[160:]), checkpoint=None)
        > 0.99
    )
    there = network.compute_logits(bags)[0].sigmoid()
    assert torch.allclose(there, network.cpu().compute_logits(bags)[0].sigmoid(), atol=0.01)


def test_the_verifier_answers_as_on_a_cpu(each_precision, tmp_path):
    kind = transformers.DebertaV2ForSequenceClassification
    config = {"id2label": {0: "entailment", 1: "neutral"}}
    sizes = {"pooler_hidden_size": 32, "intermediate_size": 64, "initializer_range": 0.2}
    name = save_random_checkpoint(tmp_path, kind, **DEBERTA_CONFIG, **config, **sizes, **SHAPE)
    questions = [
        (f"{one} founded the city. " * (1 + index**2), f"{one} died.")
        for index, one in enumerate(NAMES)
    ]
    verifier = EntailmentVerifier(name, GPU)
    assert verifier(questions) == pytest.approx(EntailmentVerifier(name, CPU)(questions), abs=0.1)
    assert [verifier([one])[0] for one in questions] * 600 == verifier(questions * 600)


def test_deberta_gradients_equal_those_of_transformers(tmp_path):
    config = DEBERTA_CONFIG | SHAPE | {"initializer_range": 0.2}
    name = save_random_checkpoint(
        tmp_path, transformers.DebertaV2Model, intermediate_size=64, **config
    )
    plain, patched = (load_pretrained_encoder(name, 2)[0].to(GPU) for _ in range(2))
    patch_deberta_attention(patched)
    for length in (1, 37, 256):
        token_ids = torch.randint(5, len(TOKENS), (2, length), device=GPU)
        mask = (torch.arange(length) < torch.tensor([[length], [length // 2 + 1]])).to(GPU)
        actual, expected = (
            torch.autograd.grad(
                model(token_ids, mask)[0][mask][:, 0].square().mean(),
                list(model.encoder.parameters()),
            )
            for model in (patched, plain)
        )
        torch.testing.assert_close(actual, expected, rtol=1e-3, atol=1e-4)


def test_the_recogniser_finds_the_same_spans_as_on_a_cpu(tmp_path, monkeypatch):
    monkeypatch.setattr(devices, "get_precision", lambda device: torch.float32)
    config = {"id2label": {0: "O", 1: "B-PER", 2: "I-PER"}, "initializer_range": 0.5}
    kind = transformers.BertForTokenClassification
    name = save_random_checkpoint(tmp_path, kind, intermediate_size=64, **config, **SHAPE)
    texts = [f"We met {one} in the city today." for one in NAMES]
    actual, expected = (
        [[span[:3] for span in spans] for spans in TokenRecogniser(name, device)(texts)]
        for device in (GPU, CPU)
    )
    assert actual == expected
    assert any(expected)


def test_recogniser_logits_are_invariant_to_a_batch_without_padding(each_precision, tmp_path):
    config = {"id2label": {0: "O", 1: "B-PER"}, "initializer_range": 0.5}
    name = save_random_checkpoint(
        tmp_path, transformers.DistilBertForTokenClassification, **config, **SHAPE
    )
    classifier = TokenRecogniser(name, GPU).classifier
    encoding = classifier.tokenizer.encode("we met " * 7)
    assert len(encoding) == WIDTH_STEP
    (single_result,) = classifier.compute_logits([encoding])
    assert (np.array(classifier.compute_logits([encoding] * 2000)) == single_result).all()
