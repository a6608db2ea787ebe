"""Storing and loading a network that is built on an `Encoder`, so that it needs no hub."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from safetensors import safe_open
from safetensors.torch import load_model, save_model
from torch import nn

from factmill.models.extractor.int8 import ENCODER_FILE, Int8Encoder
from factmill.models.extractor.tokens import read_tokenizer
from factmill.models.stored import translate_load_errors


def save_network(network: Any, weights: Path) -> None:
    network.encoder.transformer.config.save_pretrained(weights.parent)
    network.tokenizer.pretrained.save_pretrained(weights.parent)
    # The word embeddings are most of the file. They are frozen, and often came in half precision.
    words = network.encoder.transformer.get_input_embeddings().weight
    original, half = words.data, words.data.half()
    words.data = half if half.to(original.dtype).equal(original) else original
    try:
        save_model(network, str(weights))
    finally:
        words.data = original


def load_network[Network: nn.Module](
    build: Callable[[Any, Any], Network], weights: Path, *, int8: bool
) -> Network:
    """`build` takes a transformer and its tokenizer. `int8` uses the 8-bit copy, if any."""
    directory = weights.parent
    if int8 and (directory / ENCODER_FILE).exists():
        network = build(Int8Encoder(directory), read_tokenizer(directory))
        with translate_load_errors(weights), safe_open(weights, "pt") as stored:
            network.load_state_dict({key: stored.get_tensor(key) for key in network.state_dict()})
    else:
        from factmill.models.extractor.pretrained import load_stored_encoder

        network = build(*load_stored_encoder(directory))
        with translate_load_errors(weights):
            load_model(network, weights)
    return network.eval()
