"""Matching phrases to relation aliases by the cosine of their embeddings."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

MIN_SIMILARITY = 0.5

Match = tuple[str, str, float]  # Relation, alias, similarity.


def match_phrases(
    phrases: NDArray[np.float32], vectors: NDArray[np.float32], aliases: Sequence[Sequence[str]]
) -> list[list[Match]]:
    """For each phrase, the nearest alias of every relation that has one near enough, best first.

    `aliases` start with a relation and an alias, and `vectors` are their embeddings.
    """
    # Rounded, so that the same alias of two relations ties exactly.
    similarities = (_normalise_rows(phrases) @ _normalise_rows(vectors).T).round(5)
    matches = []
    for row in similarities:
        candidates = np.flatnonzero(row >= MIN_SIMILARITY)
        nearest: dict[str, Match] = {}
        for index in candidates[np.argsort(-row[candidates], kind="stable")]:
            relation, alias, *_ = aliases[index]
            nearest.setdefault(relation, (relation, alias, float(row[index])))
        matches.append(list(nearest.values()))
    return matches


def _normalise_rows(vectors: NDArray[np.float32]) -> NDArray[np.float64]:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
    return np.asarray(vectors / lengths, np.float64)
