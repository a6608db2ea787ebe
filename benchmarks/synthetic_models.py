"""Models with the defaults' architectures and random weights, and random text for them to read."""

import random
from itertools import permutations
from pathlib import Path
from typing import Any

import torch
import transformers

from factmill.models.extractor.inputs import Entity, Example, Mention, Passage
from factmill.models.extractor.reader import Reader
from factmill.models.tagger.tagger import Tagger, TaggerConfig

DEBERTA = {
    "model_type": "deberta-v2",
    "relative_attention": True,
    "position_biased_input": False,
    "position_buckets": 256,
    "pos_att_type": ["p2c", "c2p"],
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
}
# Each architecture is a family, a layer count and a hidden size.
READERS = {"default": (DEBERTA, 4, 384), "large": ({"model_type": "mpnet"}, 8, 768)}
VERIFIERS = {"xsmall": (DEBERTA, 12, 384), "base": (DEBERTA, 12, 768), "large": (DEBERTA, 24, 1024)}
RECOGNISER = ({"model_type": "distilbert"}, 6, 768)
TAGGER = ({"model_type": "bert"}, 3, 384)
HEAD_SIZE = 64
WORDS = [f"w{index:04}" for index in range(5000)]  # Each is one token.
TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
ENTITY_COUNT, MENTION_COUNT, RELATION_COUNT = 6, 18, 8
PAIRS = list(permutations(range(ENTITY_COUNT), 2))

type Architecture = tuple[dict[str, Any], int, int]


def build_passage(seed: int) -> Passage:
    rng = random.Random(seed)
    length = rng.randrange(200, 330)
    indexes = sorted(rng.sample(range(length), MENTION_COUNT))
    relations = list(range(RELATION_COUNT))
    return Passage(
        str(seed),
        " ".join(rng.choices(WORDS, k=length)),
        [Mention(6 * i, 6 * i + 5, n % ENTITY_COUNT, i // 30) for n, i in enumerate(indexes)],
        [Entity(str(index), [0], relations, relations) for index in range(ENTITY_COUNT)],
        [Example(*pair, [0] * (rng.random() < 0.1), 1) for pair in PAIRS],
    )


def build_question(seed: int) -> tuple[str, str]:
    """About 55 tokens on average, as for Wikipedia's sentences."""
    rng = random.Random(seed)
    length = min(round(rng.lognormvariate(3.65, 0.45)), 150)
    return " ".join(rng.choices(WORDS, k=length)), " ".join(rng.choices(WORDS, k=9))


def build_reader(architecture: Architecture) -> Reader:
    parts = _build_model(transformers.AutoModel, architecture), _build_tokenizer()
    return Reader(*parts, n_types=1, n_relations=RELATION_COUNT).eval()


def build_tagger() -> Tagger:
    parts = _build_model(transformers.AutoModel, TAGGER), _build_tokenizer()
    return Tagger(*parts, TaggerConfig(["person"], [])).eval()


def save_verifier(architecture: Architecture, directory: Path) -> str:
    model_class = transformers.AutoModelForSequenceClassification
    labels = {0: "entailment", 1: "not_entailment"}
    return _save_model(_build_model(model_class, architecture, id2label=labels), directory)


def save_recogniser(directory: Path) -> str:
    model_class, labels = transformers.AutoModelForTokenClassification, {0: "O", 1: "B-PER"}
    model = _build_model(model_class, RECOGNISER, id2label=labels)
    model.classifier.bias.data[0] = 1  # Few words are names.
    return _save_model(model, directory)


def count_flops(architecture: Architecture, lengths: list[int]) -> int:
    """Of a forward pass over unpadded inputs, without the terms for relative positions."""
    _, layer_count, size = architecture
    return layer_count * sum(24 * size**2 * length + 4 * size * length**2 for length in lengths)


def _build_model(model_class: Any, architecture: Architecture, **options: Any) -> Any:
    family, layer_count, size = architecture
    config = transformers.AutoConfig.for_model(
        **family,
        **options,
        num_hidden_layers=layer_count,
        hidden_size=size,
        pooler_hidden_size=size,
        num_attention_heads=size // HEAD_SIZE,
        intermediate_size=4 * size,
        vocab_size=len(TOKENS),
    )
    torch.manual_seed(0)
    return model_class.from_config(config)


def _build_tokenizer() -> Any:
    return transformers.BertTokenizer(vocab={token: index for index, token in enumerate(TOKENS)})


def _save_model(model: Any, directory: Path) -> str:
    model.save_pretrained(directory)
    _build_tokenizer().save_pretrained(directory)
    return str(directory)
