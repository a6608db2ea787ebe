"""A stored encoder's 8-bit copy. It replaces the transformer, which is then never loaded."""

import json
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from factmill.models.extractor.tokens import MAX_WIDTH
from factmill.models.quantising import open_session
from factmill.models.stored import translate_load_errors

ENCODER_FILE = "encoder.int8.onnx"


class EncoderConfig(NamedTuple):
    """Named as in a transformer's configuration."""

    hidden_size: int
    max_position_embeddings: int


class Int8Encoder:
    """Each chunk is run alone and unpadded, so its output is invariant to the batch."""

    def __init__(self, directory: Path) -> None:
        self.session = open_session(directory / ENCODER_FILE)
        with translate_load_errors(path := directory / "config.json"):
            positions = json.loads(path.read_bytes()).get("max_position_embeddings", MAX_WIDTH)
        self.config = EncoderConfig(self.session.get_inputs()[1].shape[-1], positions)

    def __call__(self, chunks: Tensor, type_embeddings: Tensor, attention_mask: Tensor) -> Tensor:
        states = torch.zeros_like(type_embeddings)
        for index, length in enumerate(attention_mask.sum(1).tolist()):
            part = (slice(index, index + 1), slice(length))
            inputs = {"chunks": chunks[part].numpy(), "marks": type_embeddings[part].numpy()}
            states[part] = torch.from_numpy(self.session.run(None, inputs)[0])
        return states
