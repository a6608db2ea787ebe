"""Sentence encoders. Each maps a sentence to one vector of its `size`."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d
from torch.nn.utils.rnn import pad_sequence

from factmill.models.bags.inputs import MAX_DISTANCE, Sentence, Words, join_words
from factmill.models.extractor.head import select_rows
from factmill.models.pooling import Attention, compute_segment_max, compute_segment_sum

ROW_STEP = 256  # Row counts are rounded up to this, since a kernel is compiled for each shape.
GRU_SIZE = 96
GRAPH_SIZE = 32


class SentenceReader(nn.Module):
    size: int


class WordInput(nn.Module):
    """Word embeddings, concatenated with position embeddings relative to both entities."""

    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        self.words = nn.Embedding.from_pretrained(vectors.clone(), freeze=False)
        self.positions = nn.Embedding(2 * (2 * MAX_DISTANCE + 1), embedding_dim=5)
        nn.init.uniform_(self.positions.weight, -1, 1)
        self.size = vectors.size(1) + 2 * self.positions.embedding_dim

    def forward(self, sentences: Sequence[Sentence]) -> tuple[Tensor, Words]:
        words = join_words(sentences, self.words.weight.device)
        rows = words.distances + words.distances.new_tensor([0, 2 * MAX_DISTANCE + 1])
        return torch.cat([self.words(words.ids), self.positions(rows).flatten(1)], dim=1), words


class PiecewiseCNN(SentenceReader):
    """A convolution of width 3, max-pooled over the three segments that the entities delimit."""

    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        self.input = WordInput(vectors)
        self.filters = nn.Linear(3 * self.input.size, out_features=230)
        self.size = 3 * self.filters.out_features

    def forward(self, sentences: Sequence[Sentence]) -> Tensor:
        inputs, words = self.input(sentences)
        # The sentences are concatenated with zero rows between them, pooled into an extra segment.
        positions = torch.arange(len(inputs), device=inputs.device) + words.sentence_indexes
        n_rows = ceil((len(inputs) + len(sentences)) / ROW_STEP) * ROW_STEP
        separator_segment = 3 * len(sentences)
        row = inputs.new_zeros(n_rows, inputs.size(1)).index_copy_(0, positions, inputs)
        segments = positions.new_full([n_rows], separator_segment)
        segments[positions] = 3 * words.sentence_indexes + words.segments
        # As an image with its channels last, nothing is copied and the fastest kernel is used.
        image = row[None, None].permute(0, 3, 1, 2)
        kernel = self.filters.weight.unflatten(1, (1, 3, -1)).permute(0, 3, 1, 2)
        features = conv2d(image, kernel, self.filters.bias, padding=(0, 1))[0, :, 0].T
        pooled = compute_segment_max(features, segments, separator_segment + 1)[:-1]
        return pooled.reshape(len(sentences), -1).tanh()


class GraphConvolution(nn.Module):
    """Gated messages along a dependency tree: from the word itself, its parent, its children."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.messages = nn.Linear(size, 3 * GRAPH_SIZE)
        self.gates = nn.Linear(size, 3)

    def forward(self, states: Tensor, parents: Tensor) -> Tensor:
        messages = self.messages(states).unflatten(1, (3, -1))
        self_loop, down, up = (messages * self.gates(states).sigmoid()[..., None]).unbind(1)
        has_parent = (parents != torch.arange(len(parents), device=parents.device))[:, None]
        from_parent = down.index_select(0, parents) * has_parent
        from_children = compute_segment_sum(up * has_parent, parents, len(parents))
        return torch.relu(self_loop + from_parent + from_children)


class BiGRU(SentenceReader):
    """A GRU in each direction, optionally a graph convolution, and attention over the words."""

    def __init__(self, vectors: Tensor, *, graph: bool) -> None:
        super().__init__()
        self.input = WordInput(vectors)
        self.forwards = nn.GRU(self.input.size, GRU_SIZE, batch_first=True)
        self.backwards = nn.GRU(self.input.size, GRU_SIZE, batch_first=True)
        self.graph = GraphConvolution(2 * GRU_SIZE) if graph else None
        self.size = 2 * GRU_SIZE + graph * GRAPH_SIZE
        self.attention = Attention(self.size)

    def forward(self, sentences: Sequence[Sentence]) -> Tensor:
        inputs, words = self.input(sentences)
        # Two padded passes, one over mirrored sentences, train far faster than a packed one.
        padded = pad_sequence(list(inputs.split(words.lengths)), batch_first=True)
        lengths = words.ids.new_tensor(words.lengths)[:, None]
        positions = torch.arange(padded.size(1), device=padded.device)
        mirror = (lengths - 1 - positions).clamp(min=0)
        backwards = select_rows(self.backwards(select_rows(padded, mirror))[0], mirror)
        states = torch.cat([self.forwards(padded)[0], backwards], dim=2)[positions < lengths]
        if self.graph:
            starts = (lengths.cumsum(0) - lengths)[words.sentence_indexes, 0]
            parents = np.concatenate([np.asarray(sentence.parents) for sentence in sentences])
            tree = self.graph(states, torch.from_numpy(parents).to(starts) + starts)
            states = torch.cat([states, tree], dim=1)
        pooled: Tensor = self.attention(states, words.sentence_indexes, len(sentences))
        return pooled


class FrozenTransformer(SentenceReader):
    """Returns each sentence's precomputed `vector`."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size

    def forward(self, sentences: Sequence[Sentence]) -> Tensor:
        return torch.from_numpy(np.stack([np.asarray(sentence.vector) for sentence in sentences]))


class TunedTransformer(SentenceReader):
    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = encoder
        self.size = encoder.get_embedding_dimension()

    def forward(self, sentences: Sequence[Sentence]) -> Tensor:
        features = self.encoder.preprocess([sentence.text for sentence in sentences])
        device = self.encoder.device
        inputs = {k: v.to(device) if isinstance(v, Tensor) else v for k, v in features.items()}
        vectors: Tensor = self.encoder(inputs)["sentence_embedding"]
        return vectors
