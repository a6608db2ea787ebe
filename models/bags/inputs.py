"""The inputs of the bag-level models. A batch is concatenated, not padded."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

MAX_DISTANCE = 50


@dataclass
class Sentence:
    text: str
    words: NDArray[np.int32]  # Vocabulary indexes.
    head: tuple[int, int]  # The indexes of its first and last word.
    tail: tuple[int, int]
    parents: NDArray[np.int32] | None = None  # In the dependency tree. A root is its own parent.
    vector: NDArray[np.float32] | None = None  # From a frozen transformer.
    matched: list[int] = field(default_factory=list)  # Relations whose alias is near a phrase.


@dataclass
class Bag:
    sentences: list[Sentence]
    head_types: list[int]
    tail_types: list[int]
    labels: list[int] = field(default_factory=list)


class Words(NamedTuple):
    """The concatenated words of a batch of sentences."""

    ids: Tensor
    sentence_indexes: Tensor
    distances: Tensor  # [words, 2]: from the head and the tail, as 0 to 2 * MAX_DISTANCE.
    segments: Tensor  # 0 through the first entity, 1 through the second, 2 after it.
    lengths: list[int]


def join_words(sentences: Sequence[Sentence], device: torch.device) -> Words:
    lengths = np.array([len(sentence.words) for sentence in sentences])
    sentence_indexes = np.repeat(np.arange(len(sentences)), lengths)
    positions = (np.arange(lengths.sum()) - (lengths.cumsum() - lengths)[sentence_indexes])[:, None]
    spans = np.array([(sentence.head, sentence.tail) for sentence in sentences])[sentence_indexes]
    first, last = spans[..., 0], spans[..., 1]
    offsets = (positions - positions.clip(first, last)).clip(-MAX_DISTANCE, MAX_DISTANCE)
    ids = np.concatenate([sentence.words for sentence in sentences])
    arrays = (ids, sentence_indexes, offsets + MAX_DISTANCE, (positions > last).sum(1))
    tensors = (torch.from_numpy(array).to(device, torch.long) for array in arrays)
    return Words._make([*tensors, lengths.tolist()])
