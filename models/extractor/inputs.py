"""The reader's input types."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# A pair whose text score is below this (a probability of 0.007) is not a candidate fact.
MIN_LOGIT = -5.0


class Mention(NamedTuple):
    start: int
    end: int
    entity: int  # Position in `Passage.entities`.
    sentence: int


class Entity(NamedTuple):
    """Types and relations are positions in the model's lists of them."""

    id: str
    types: list[int]
    head_relations: list[int]  # The relations whose type signature admits it as a head.
    tail_relations: list[int]
    is_new: bool = False  # The KB does not list it.


class Example(NamedTuple):
    """A pair to learn from, and the relations that the KB gives it, if any."""

    head: int
    tail: int
    labels: list[int]
    bag_size: int
    verified: tuple[int, ...] = ()  # The relations that have a verdict, positive or negative.
    soft_labels: dict[int, float] | None = None  # The teacher's probability, by relation.


@dataclass
class Passage:
    id: str
    text: str
    mentions: list[Mention]
    entities: list[Entity]
    examples: list[Example] = field(default_factory=list)


def encode_multi_hot(rows: Sequence[list[int]], width: int) -> NDArray[np.bool_]:
    matrix = np.zeros((len(rows), width), np.bool_)
    for row, columns in enumerate(rows):
        if columns:
            matrix[row, columns] = True
    return matrix
