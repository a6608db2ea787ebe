"""Building a bag network from its settings, and storing it."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING

import torch
from safetensors.torch import load_model, save_model
from torch import Tensor

from factmill.models.bags import sentence_readers as readers
from factmill.models.bags.network import BagNetwork
from factmill.models.stored import translate_load_errors

if TYPE_CHECKING:  # A GPU host may lack pydantic.
    from factmill.settings.model import ModelSettings

WEIGHTS_FILE, VOCABULARY_FILE = "network.safetensors", "vocabulary.json"


def build_network(
    settings: ModelSettings, vectors: Tensor, encoder: Path, *, n_types: int, n_relations: int
) -> BagNetwork:
    """`vectors` are the word embeddings. For a transformer they have no rows, only a width."""
    reader: readers.SentenceReader
    if settings.reader == "pcnn":
        reader = readers.PiecewiseCNN(vectors)
    elif settings.reader != "transformer":
        reader = readers.BiGRU(vectors, graph=settings.reader == "bigru-gcn")
    elif settings.fine_tune:
        from factmill.models.side.embedding import load_encoder

        reader = readers.TunedTransformer(load_encoder(encoder, torch.device("cpu")))
    else:
        reader = readers.FrozenTransformer(vectors.size(1))
    return BagNetwork(reader, settings, n_types=n_types, n_relations=n_relations)


def save_network(network: BagNetwork, words: list[str], vectors: Tensor, directory: Path) -> None:
    vocabulary = {"size": vectors.size(1), "words": words}
    (directory / VOCABULARY_FILE).write_text(json.dumps(vocabulary), "utf-8")
    # Copied to the CPU, a GRU's weights no longer share one buffer, which safetensors refuses.
    save_model(network.cpu(), str(directory / WEIGHTS_FILE))


def load_network(
    settings: ModelSettings, directory: Path, encoder: Path, *, n_types: int, n_relations: int
) -> tuple[BagNetwork, list[str]]:
    with translate_load_errors(directory / VOCABULARY_FILE):
        vocabulary = json.loads((directory / VOCABULARY_FILE).read_text("utf-8"))
    vectors = torch.zeros(len(vocabulary["words"]), vocabulary["size"])
    network = build_network(settings, vectors, encoder, n_types=n_types, n_relations=n_relations)
    with translate_load_errors(directory / WEIGHTS_FILE):
        load_model(network, directory / WEIGHTS_FILE)
    return network.eval(), vocabulary["words"]
