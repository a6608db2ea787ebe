"""The bag-level network: a sentence encoder, side information, bag pooling and a classifier."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, chain, pairwise
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from factmill.models.bags.inputs import Bag
from factmill.models.bags.sentence_readers import SentenceReader
from factmill.models.pooling import (
    Attention,
    compute_segment_max,
    compute_segment_mean,
    compute_segment_softmax,
    compute_segment_sum,
)

if TYPE_CHECKING:
    from factmill.settings.model import ModelSettings

ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh, "sigmoid": nn.Sigmoid}


class SetEmbedding(nn.Module):
    """The mean vector of a set's members. The empty set has a vector of its own."""

    def __init__(self, n_members: int, size: int) -> None:
        super().__init__()
        self.vectors = nn.EmbeddingBag(n_members + 1, size, mode="mean")
        nn.init.normal_(self.vectors.weight, std=0.3)

    def forward(self, sets: Sequence[list[int]]) -> Tensor:
        filled = [members or [self.vectors.num_embeddings - 1] for members in sets]
        device = self.vectors.weight.device
        members = torch.tensor(list(chain.from_iterable(filled)), device=device)
        starts = torch.tensor([0, *accumulate(map(len, filled[:-1]))], device=device)
        vectors: Tensor = self.vectors(members, starts)
        return vectors


class BagNetwork(nn.Module):
    def __init__(
        self, reader: SentenceReader, settings: ModelSettings, *, n_types: int, n_relations: int
    ) -> None:
        super().__init__()
        self.reader, self.settings, self.n_relations = reader, settings, n_relations
        self.softmax = settings.loss in ("softmax", "balanced")
        # BERT-Side's sizes, or RESIDE's.
        alias_size, type_size = (150, 150) if settings.reader == "transformer" else (32, 50)
        self.aliases = SetEmbedding(n_relations, alias_size) if settings.aliases else None
        self.types = SetEmbedding(n_types, type_size) if settings.types else None
        size = reader.size + settings.aliases * alias_size
        self.attention = Attention(size) if settings.pooling == "attention" else None
        sizes = [size + settings.types * 2 * type_size, *settings.dense]
        layers: list[nn.Module] = [] if settings.dense else [nn.Dropout(settings.dropout[0])]
        dense = zip(pairwise(sizes), settings.activations, settings.dropout, strict=False)
        for (inputs, outputs), activation, dropout in dense:
            layers += [nn.Linear(inputs, outputs), ACTIVATIONS[activation](), nn.Dropout(dropout)]
        self.output = nn.Linear(sizes[-1], n_relations + self.softmax)
        self.hidden = nn.Sequential(*layers)

    def forward(self, bags: Sequence[Bag]) -> Tensor:
        """Return each bag's logits, or with a softmax log probabilities whose last class is NA."""
        return self._classify_bags(*self._encode_bags(bags))

    @torch.inference_mode()
    def compute_logits(self, bags: Sequence[Bag]) -> tuple[Tensor, Tensor]:
        """Return the relation logits of each bag, and of each sentence as a singleton bag."""
        sentences, bag_indexes, types = self._encode_bags(bags)
        sentence_indexes = torch.arange(len(sentences), device=bag_indexes.device)
        bag_outputs = self._classify_bags(sentences, bag_indexes, types)
        sentence_outputs = self._classify_bags(sentences, sentence_indexes, types[bag_indexes])
        return self._convert_to_logits(bag_outputs), self._convert_to_logits(sentence_outputs)

    def _encode_bags(self, bags: Sequence[Bag]) -> tuple[Tensor, Tensor, Tensor]:
        device = self.output.weight.device
        sentences = [sentence for bag in bags for sentence in bag.sentences]
        vectors = self.reader(sentences).to(device)
        if self.aliases:
            vectors = torch.cat([vectors, self.aliases([s.matched for s in sentences])], dim=1)
        sizes = torch.tensor([len(bag.sentences) for bag in bags], device=device)
        types = vectors.new_zeros(len(bags), 0)
        if self.types:
            type_sets = [type_ids for bag in bags for type_ids in (bag.head_types, bag.tail_types)]
            types = self.types(type_sets).reshape(len(bags), -1)
        return vectors, torch.repeat_interleave(sizes), types

    def _classify_bags(self, sentences: Tensor, bag_indexes: Tensor, types: Tensor) -> Tensor:
        pooling, n_bags = self.settings.pooling, len(types)
        if pooling not in ("one", "selective"):
            reduce_segments = compute_segment_max if pooling == "max" else compute_segment_mean
            pooled = (self.attention or reduce_segments)(sentences, bag_indexes, n_bags)
            return self._normalise_logits(self._apply_head(pooled, types))
        sentence_logits = self._apply_head(sentences, types.index_select(0, bag_indexes))
        if pooling == "one":
            # The at-least-one assumption: a bag's score is that of its best sentence.
            return compute_segment_max(self._normalise_logits(sentence_logits), bag_indexes, n_bags)
        # Each relation's own vector is the query that weighs the sentences for it. The last layer
        # is linear, so weighing its outputs is the same as weighing its inputs.
        weights = compute_segment_softmax(sentence_logits, bag_indexes, n_bags)
        weighted_logits = weights[:, :, None] * sentence_logits[:, None, :]
        by_query = compute_segment_sum(weighted_logits, bag_indexes, n_bags)
        return self._normalise_logits(by_query).diagonal(dim1=1, dim2=2)

    def _apply_head(self, vectors: Tensor, types: Tensor) -> Tensor:
        logits: Tensor = self.output(self.hidden(torch.cat([vectors, types], dim=1)))
        return logits

    def _normalise_logits(self, logits: Tensor) -> Tensor:
        return logits.log_softmax(-1) if self.softmax else logits

    def _convert_to_logits(self, outputs: Tensor) -> Tensor:
        if not self.softmax:
            return outputs.cpu()
        log_p = outputs[:, :-1].clamp(max=-1e-7)
        return (log_p - (-log_p.expm1()).log()).cpu()
