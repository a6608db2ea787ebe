"""Frozen sentence-transformers encoders, stored beside a model at half precision."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling, Transformer
from transformers import AutoConfig

from factmill.models.checkpoints import use_hub_cache_fallback
from factmill.models.revisions import get_revision
from factmill.models.stored import translate_load_errors

MAX_TOKENS = 256


def load_checkpoint(name: str) -> SentenceTransformer:
    """As it is, with its own pooling."""
    with use_hub_cache_fallback(name):
        return SentenceTransformer(
            name, revision=get_revision(name), device="cpu", model_kwargs={"dtype": torch.float32}
        )


def store_encoder(encoder: SentenceTransformer, directory: Path) -> None:
    encoder.half().save(str(directory), create_model_card=False)


def store_penultimate_layer_encoder(name: str, directory: Path) -> int:
    """The mean of the second-to-last layer's tokens, without the last layer. Returns its size."""
    with use_hub_cache_fallback(name):
        config = AutoConfig.from_pretrained(name)
        transformer = Transformer(
            name,
            max_seq_length=min(MAX_TOKENS, config.max_position_embeddings),
            config_kwargs={"num_hidden_layers": config.num_hidden_layers - 1},
        )
        modules = [transformer, Pooling(config.hidden_size, "mean")]
        store_encoder(SentenceTransformer(modules=modules, device="cpu"), directory)
    return int(config.hidden_size)


def load_encoder(directory: Path, device: torch.device) -> SentenceTransformer:
    with use_hub_cache_fallback(str(directory)), translate_load_errors(directory):
        encoder = SentenceTransformer(
            str(directory),
            device=str(device),
            local_files_only=True,
            model_kwargs={"dtype": torch.float32},
        )
    return encoder.float()


def embed(encoder: SentenceTransformer, texts: Sequence[str]) -> NDArray[np.float32]:
    # Short texts need a larger batch to keep the processor busy.
    batch_size = 256 if max(map(len, texts)) < 100 else 16
    vectors = encoder.encode(list(texts), batch_size=batch_size, show_progress_bar=False)
    return np.asarray(vectors, np.float32)
