"""Each model is a preset: a named set of values for the settings under `model`.

The settings' own defaults are the model named default. docs/models.md gives each preset's source.
"""

from typing import Any

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
DEBERTA = "MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33"
TEACHER = DEBERTA  # All its layers. The default reader is initialised from the lowest ones.
VERIFIER = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
LARGE_VERIFIER = "MoritzLaurer/deberta-v3-large-zeroshot-v2.0"
RECOGNISER = "dslim/distilbert-NER"

READERS = ("passage", "pcnn", "bigru", "bigru-gcn", "transformer")  # Of the setting `reader`.

_BAGS = {"encoder": "", "types": False, "signatures": False, "prior": False, "loss": "softmax"}
_PCNN = _BAGS | {"reader": "pcnn", "optimiser": "adadelta", "learning_rate": 1.0}
_GRU = _BAGS | {"pooling": "attention", "learning_rate": 0.001, "batch_size": 32}
_SIDE = {"types": True, "aliases": True, "phrase_encoder": MINILM}

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "large": {
        "encoder": "sentence-transformers/all-mpnet-base-v2",
        "phrase_encoder": MINILM,
        "learning_rate": 1.5e-4,
    },
    "mimlcnn": _PCNN | {"pooling": "max", "loss": "sigmoid"},
    "pcnn": _PCNN | {"pooling": "one"},
    "pcnn-att": _PCNN | {"pooling": "selective"},
    "bgwa": _GRU | {"reader": "bigru"},
    "reside": _GRU | _SIDE | {"reader": "bigru-gcn"},
    "bert-side": _BAGS
    | _SIDE
    | {
        "reader": "transformer",
        "encoder": "google-bert/bert-base-uncased",
        "pooling": "attention",
        "dense": [768, 48],
        "activations": ["relu", "relu"],
        "dropout": [0.58, 0.37],
        "optimiser": "sgd",
        "learning_rate": 0.58,
        "batch_size": 32,
    },
}
