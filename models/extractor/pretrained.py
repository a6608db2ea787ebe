"""Transformers and their tokenizers, from a checkpoint or a stored model. It is slow to import."""

from math import ceil
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

from factmill.errors import InputError
from factmill.models.checkpoints import use_hub_cache_fallback
from factmill.models.revisions import get_revision
from factmill.models.stored import translate_load_errors


def load_truncated_config(name: str, n_layers: int) -> Any:
    """Return the configuration with the lowest `n_layers`. For 0, two thirds are kept, or one
    third of a DeBERTa's. The top ones serve the task that the checkpoint was made for."""
    config = AutoConfig.from_pretrained(name, revision=get_revision(name))
    if config.is_encoder_decoder:
        raise _build_encoder_error(name, "it has a decoder")
    if getattr(config, "max_position_embeddings", 0) <= 0:
        raise _build_encoder_error(name, "it has no fixed number of positions")
    if hasattr(config, "attention_window"):
        raise _build_encoder_error(name, "it pads its input to its attention window")
    if hasattr(config, "num_hidden_groups"):
        raise _build_encoder_error(name, "its layers share their weights")
    depth = config.num_hidden_layers
    thirds = 1 if config.model_type == "deberta-v2" else 2
    config.num_hidden_layers = min(n_layers or ceil(thirds * depth / 3), depth)
    if layer_types := getattr(config, "layer_types", None):
        config.layer_types = layer_types[: config.num_hidden_layers]
    return config


def load_pretrained_encoder(name: str, n_layers: int = 0) -> tuple[Any, Any]:
    """A checkpoint's transformer and tokenizer, from the hub or a directory."""
    with use_hub_cache_fallback(name):
        config = load_truncated_config(name, n_layers)
        transformer = AutoModel.from_pretrained(
            name, revision=get_revision(name), config=config, dtype=torch.float32
        )
        tokenizer = AutoTokenizer.from_pretrained(name, revision=get_revision(name))
    if not getattr(tokenizer, "is_fast", False):
        raise _build_encoder_error(
            name, "its tokenizer does not say where each token stands in the text"
        )
    return transformer, tokenizer


def _build_encoder_error(name: str, reason: str) -> InputError:
    return InputError(
        f"The encoder {name!r} cannot be used: {reason}. Set model.encoder to one like BERT, "
        "RoBERTa or MPNet."
    )


def load_stored_encoder(directory: Path) -> tuple[Any, Any]:
    """A stored model's transformer, still without its weights, and its tokenizer."""
    with use_hub_cache_fallback(str(directory)), translate_load_errors(directory / "config.json"):
        transformer = AutoModel.from_config(AutoConfig.from_pretrained(directory))
    with translate_load_errors(directory / "tokenizer.json"):
        return transformer, AutoTokenizer.from_pretrained(directory)
