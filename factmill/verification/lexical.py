"""A logistic regression on sparse features, which corrects the position ranking for each relation.

It is the teacher's first student: it trains in a second, and so can choose the next questions.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from factmill.verification.candidates import Array, CandidateTable

REGULARISATION = 1.5
MAX_ITERATIONS = 60
MIN_WEIGHT = 0.02  # Smaller weights are not stored.


def compute_sigmoid(logits: ArrayLike) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0.0, -np.asarray(logits, np.float64))))


class LexicalModel:
    """`weights` has, for each relation, the weight of each feature."""

    def __init__(self, weights: Sequence[Mapping[str, float]]) -> None:
        self.weights = weights
        self._feature_to_index = {
            name: index for index, name in enumerate(sorted({n for row in weights for n in row}))
        }
        self._matrix = np.zeros((len(self._feature_to_index), len(weights)))
        for relation, row in enumerate(weights):
            self._matrix[[self._feature_to_index[name] for name in row], relation] = list(
                row.values()
            )

    def compute_logits(self, table: CandidateTable) -> Array:
        by_pair = _encode_features(table.sparse_features, self._feature_to_index) @ self._matrix
        return np.asarray(table.position_logit + by_pair[table.pair, table.relation])


def fit_lexical_model(
    features: Sequence[Sequence[str]],
    relations: Sequence[int],
    offsets: Array,
    targets: Array,
    relation_count: int,
) -> LexicalModel:
    """The arguments have one entry for each answered question. `targets` are probabilities."""
    from scipy.optimize import minimize  # An idle run imports this module, and must start quickly.

    rows = [[(r, name) for name in row] for r, row in zip(relations, features, strict=True)]
    key_to_index = {
        key: index for index, key in enumerate(sorted({k for row in rows for k in row}))
    }
    inputs = _encode_features(rows, key_to_index)

    def compute_loss(values: Array) -> tuple[float, Array]:
        logits = offsets + inputs @ values
        loss = (np.logaddexp(0, logits) - targets * logits).sum()
        gradient = inputs.T @ (compute_sigmoid(logits) - targets) + REGULARISATION * values
        return loss + REGULARISATION * values @ values / 2, gradient

    weights: list[dict[str, float]] = [{} for _ in range(relation_count)]
    if key_to_index:
        options = {"maxiter": MAX_ITERATIONS}
        start = np.zeros(len(key_to_index))
        fitted = minimize(compute_loss, start, jac=True, method="L-BFGS-B", options=options).x
        for (relation, name), weight in zip(key_to_index, fitted.round(2).tolist(), strict=True):
            if abs(weight) >= MIN_WEIGHT:
                weights[relation][name] = weight
    return LexicalModel(weights)


def _encode_features[Key](rows: Sequence[Sequence[Key]], key_to_index: Mapping[Key, int]) -> Any:
    """Return a sparse matrix of zeros and ones."""
    from scipy.sparse import csr_array

    known = [[key_to_index[key] for key in row if key in key_to_index] for row in rows]
    columns = np.array([index for row in known for index in row], dtype=np.int64)
    bounds = np.cumsum([0, *map(len, known)])
    return csr_array((np.ones(len(columns)), columns, bounds), (len(rows), len(key_to_index)))
