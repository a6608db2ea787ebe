"""Ranking quality."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from factmill.summary import LIKELY_SCORE


def compute_average_precision(scores: NDArray[Any], hits: NDArray[np.bool_], n_true: int) -> float:
    """Recall counts all `n_true` facts, ranked or not. Equal scores share one precision."""
    _, level, counts = np.unique(-scores, return_inverse=True, return_counts=True)
    hit_counts = np.bincount(level, weights=hits, minlength=len(counts))
    return float((hit_counts * hit_counts.cumsum() / counts.cumsum()).sum() / n_true)


@dataclass(frozen=True)
class Ranking:
    """Every (pair, relation) with a real relation, in one list. NA is never ranked."""

    scores: NDArray[np.float64]
    hits: NDArray[np.bool_]
    n_true: int

    @classmethod
    def from_scores(cls, scores: NDArray[Any], hits: NDArray[np.bool_], n_true: int) -> Self:
        """Among equal scores the wrong ones come first, so a tie never helps."""
        order = np.lexsort((hits, -scores))
        return cls(scores[order], hits[order], n_true)

    def compute_curve(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Recall and precision after each row."""
        hit_counts = self.hits.cumsum()
        return hit_counts / max(self.n_true, 1), hit_counts / np.arange(1, len(hit_counts) + 1)

    def compute_auc(self) -> float:
        """The trapezoid area under the curve, from its first point."""
        recall, precision = self.compute_curve()
        return float(np.trapezoid(precision, recall))

    def compute_precision_at(self, n: int) -> float | None:
        return float(self.hits[:n].mean()) if n <= len(self.hits) else None

    def compute_f1(self, threshold: float = LIKELY_SCORE) -> float:
        is_predicted = self.scores >= threshold
        return float(
            2 * self.hits[is_predicted].sum() / max(int(is_predicted.sum()) + self.n_true, 1)
        )

    def compute_best_f1(self) -> float:
        ranks = np.arange(1, len(self.hits) + 1)
        return float((2 * self.hits.cumsum() / (ranks + self.n_true)).max(initial=0))
