"""The propensity model: the probability that the KB holds a triple, if a document states it.

    propensity = completeness * coverage

Coverage is the probability that the KB knows the passage at all. sql/score/coverage.sql computes
its logistic part, with the weights that are stored here. docs/scoring.md explains both.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

import torch
from torch import Tensor

from factmill.models.calibration.regression import Columns, select_by_relation


class CoverageWeights(NamedTuple):
    """In logits. A pair that n passages name counts for 1/n in each."""

    start: float = -1.8  # With no sign either way, a passage is taken to be new to the KB.
    per_entity: float = 0.5  # For each of the two entities that has another triple.
    per_held: float = 7.0  # For each other pair of the passage that the KB relates.
    per_expected: float = -0.5  # For each other pair that the reader relates.


# In training, a passage with only one pair starts here: nothing could show that the KB knows it,
# and a corpus of such passages has no other negatives.
LONE_PAIR_START = 2.0
# Where coverage must be binary, a passage needs this many KB pairs: 0.3 gives a coverage of 0.7 and
# decides what is sampled for training, and 1 gives near certainty, which comparing models needs.
MIN_SAMPLED_PAIR_COUNT, MIN_KB_PAIR_COUNT = 0.3, 1.0


@dataclass(frozen=True)
class Propensity:
    # For each relation, from 0 to 1. It is low if the KB has few of the triples that are found.
    relation_shares: list[float]
    completeness: float = 0.7  # The KB's share of the facts in the passages that it knows.
    pair_completeness: float = 0.7  # Its share of the triples of the pairs that it relates.
    # The share that the KB knows, of the training passages that show no sign of it.
    min_corpus_coverage: float = 0.5
    noise: float = 0.0  # The probability that it holds a candidate which the text does not state.
    coverage_weights: CoverageWeights = field(default_factory=CoverageWeights)

    def compute_coverage(self, rows: Columns, min_corpus_coverage: Tensor | None = None) -> Tensor:
        """`min_corpus_coverage` replaces the stored value while that is fitted."""
        floor = self.min_corpus_coverage if min_corpus_coverage is None else min_corpus_coverage
        coverage = rows["coverage"] + (1 - rows["coverage"]) * floor * rows["in_training_corpus"]
        return coverage * rows["is_listed"] * select_by_relation(self.relation_shares, rows)

    def compute_label_rate(self, stated: Tensor, noise: Tensor | None = None) -> Tensor:
        """In a passage that the KB knows. `noise` replaces the stored value during its fit."""
        return stated * self.completeness + (1 - stated) * (self.noise if noise is None else noise)


def compute_training_coverage(
    kb_pair_count: Tensor, predicted_pair_count: Tensor, is_lone_pair: Tensor
) -> Tensor:
    """Of whole passages, whose entities are taken to be half known."""
    weights = CoverageWeights()
    start = torch.where(is_lone_pair, LONE_PAIR_START, weights.start + weights.per_entity)
    return (
        start + weights.per_held * kb_pair_count + weights.per_expected * predicted_pair_count
    ).sigmoid()


def find_covered_passages(kb_pair_counts: Sequence[float]) -> list[bool]:
    """Where many passages name each pair, the counts are low, and half of their median suffices."""
    half_median = median([count for count in kb_pair_counts if count] or [1]) / 2
    return [count >= min(MIN_SAMPLED_PAIR_COUNT, half_median) for count in kb_pair_counts]
