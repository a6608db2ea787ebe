"""The default text model: encode a passage once, then classify every pair from those states."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn

from factmill.models.extractor.batches import Batch, collate_batch
from factmill.models.extractor.encoder import Encoder
from factmill.models.extractor.files import load_network, save_network
from factmill.models.extractor.head import PairHead
from factmill.models.extractor.inputs import Passage
from factmill.models.extractor.tokens import Tokenizer
from factmill.models.pooling import compute_segment_logmeanexp
from factmill.models.reuse import mark_reusable

WEIGHTS_FILE = "reader.safetensors"


class Reader(nn.Module):
    def __init__(self, transformer: Any, tokenizer: Any, *, n_types: int, n_relations: int) -> None:
        super().__init__()
        self.n_relations = n_relations
        self.tokenizer = Tokenizer(tokenizer, transformer.config.max_position_embeddings)
        self.encoder = Encoder(transformer, n_types)
        self.head = PairHead(transformer.config.hidden_size, n_relations)

    def forward(self, batch: Batch, *, fixed_shape: bool = False) -> tuple[Tensor, Tensor]:
        """Logits for each pair, [N, R], and for each of their mention pairs, [B * P, R]."""
        states = self.encoder(batch, fixed_shape=fixed_shape)
        mention_logits = self.head(states, batch).flatten(0, 1)
        pooled = compute_segment_logmeanexp(
            mention_logits, batch.pair_indexes.flatten(), len(batch.pairs) + 1
        )
        return pooled[:-1], mention_logits

    def move_to_device(self, device: torch.device, *, training: bool) -> Self:
        self.encoder.move_to_device(device, training=training)
        return self.to(device)

    @property
    def device(self) -> torch.device:
        return self.head.output.weight.device

    def save_to_directory(self, directory: Path) -> None:
        save_network(self, directory / WEIGHTS_FILE)

    def store_int8_copy(self, directory: Path, sample: Sequence[Passage]) -> None:
        """Store an 8-bit encoder too, unless the export fails or changes the scores of `sample`."""
        self.cpu()
        batches = [collate_batch([item], self.n_relations) for item in self.tokenizer(sample)]

        @torch.no_grad()
        def compute_probabilities() -> Tensor:
            return torch.cat([self(batch)[0][batch.type_mask] for batch in batches]).sigmoid()

        self.encoder.store_int8_copy(directory, compute_probabilities)

    @classmethod
    @mark_reusable
    def load_for_scoring(cls, directory: Path, device: torch.device, **sizes: int) -> Self:
        reader = load_network(
            partial(cls, **sizes), directory / WEIGHTS_FILE, int8=device.type == "cpu"
        )
        return reader.move_to_device(device, training=False)

    @classmethod
    def from_directory(cls, directory: Path, **sizes: int) -> Self:
        return load_network(partial(cls, **sizes), directory / WEIGHTS_FILE, int8=False)
