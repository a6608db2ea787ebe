"""Sentence embeddings of names and short phrases, from a stored encoder."""

import shutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from factmill.models.extractor.tokens import read_tokenizer
from factmill.models.quantising import (
    export_int8,
    hash_export_code,
    open_session,
    prepare_cached_export,
)
from factmill.models.reuse import mark_reusable
from factmill.models.revisions import REVISIONS

Embed = Callable[[Sequence[str]], NDArray[np.float32]]

INT8_FILE = "phrases.int8.onnx"
MAX_TOKENS = 64
SAMPLE = ["was born in", "hepatic injury", "founded", "is the largest city and the capital of"]
MIN_COSINE = 0.97  # The cosine of a phrase's vector in 8 bits and its exact one.


def store_phrase_encoder(name: str, directory: Path, *, int8: bool) -> None:
    """With `int8`, in 8 bits if that is accurate enough: it is half the size and loads faster."""
    directory.mkdir(exist_ok=True)
    if int8 and name in REVISIONS:
        export = partial(_export_phrase_encoder, name)
        if cached_directory := prepare_cached_export(name, _hash_export_code(), export):
            shutil.copytree(cached_directory, directory, dirs_exist_ok=True)
            return
    elif int8 and _export_phrase_encoder(name, directory):
        return
    from factmill.models.side.embedding import load_checkpoint, store_encoder

    store_encoder(load_checkpoint(name), directory)


def _hash_export_code() -> str:
    return hash_export_code((_export_phrase_encoder, _UnpaddedEncoder), (SAMPLE, MIN_COSINE))


def _export_phrase_encoder(name: str, directory: Path) -> bool:
    from factmill.models.side.embedding import embed, load_checkpoint

    encoder = load_checkpoint(name)
    if not (backend := getattr(encoder.tokenizer, "backend_tokenizer", None)):
        return False

    def is_accurate() -> bool:
        expected, actual = embed(encoder, SAMPLE), _Int8Phrases(directory)(SAMPLE)
        similarities = torch.cosine_similarity(torch.from_numpy(expected), torch.from_numpy(actual))
        return bool(similarities.min() >= MIN_COSINE)

    backend.save(str(directory / "tokenizer.json"))
    network, sample = _UnpaddedEncoder(encoder), {"token_ids": torch.full((1, 9), 4)}
    return export_int8(network, sample, directory / INT8_FILE, ["MatMul", "Gather"], is_accurate)


@mark_reusable
def load_phrase_encoder(directory: Path, device: torch.device) -> Embed:
    if (directory / INT8_FILE).exists():
        return _Int8Phrases(directory)
    from factmill.models.side.embedding import embed, load_encoder

    return partial(embed, load_encoder(directory, device))


class _Int8Phrases:
    """Each phrase is run alone, so its vector is invariant to the batch."""

    def __init__(self, directory: Path) -> None:
        self.session = open_session(directory / INT8_FILE)
        self.tokenizer = read_tokenizer(directory)
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        rows = (np.array([row.ids or [0]]) for row in self.tokenizer.encode_batch(list(texts)))
        return np.concatenate([self.session.run(None, {"token_ids": row})[0] for row in rows])


class _UnpaddedEncoder(nn.Module):
    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = encoder
        encoder.transformers_model.set_attn_implementation("eager")

    def forward(self, token_ids: Tensor) -> Tensor:
        inputs = {"input_ids": token_ids, "attention_mask": torch.ones_like(token_ids)}
        vector: Tensor = self.encoder(inputs)["sentence_embedding"]
        return vector
