"""Each relation's agreement with the KB: a label-free estimate of its template's precision.

"X lived in Y" is entailed by far more sentences than state a residence. That shows where the KB has
a residence of X, or a resident of Y, and still lacks most of the statements found (the partial
completeness assumption of Galárraga et al. 2013).
"""

from collections.abc import Container, Iterable
from typing import NamedTuple

import numpy as np

PRIOR_STATEMENT_COUNT = 4  # So many statements at the mean agreement are added to each relation's.
AGREEMENT_RANGE = (-1.2, 0.5)  # A KB may also just be sparse in one relation.

type Argument = tuple[int, int, str]  # A relation, 0 for its head or 1 for its tail, and an entity.


class Statement(NamedTuple):
    """A candidate triple of two KB entities."""

    relation: int
    entity_ids: tuple[str, str]
    probability: float
    is_labelled: bool


def estimate_agreement(
    statements: Iterable[Statement], kb_arguments: Container[Argument], relation_count: int
) -> list[float]:
    """Return the log of each relation's share of statements that the KB holds, over the share among
    all relations. It is 0 for a relation with no triples."""
    labelled, checkable = np.zeros((2, 2, relation_count))
    for relation, entity_ids, probability, is_labelled in statements:
        for side, entity_id in enumerate(entity_ids):
            if is_labelled or (relation, side, entity_id) in kb_arguments:
                checkable[side, relation] += probability
                labelled[side, relation] += probability * is_labelled
    mean = (labelled.sum(1, keepdims=True) + 1) / (checkable.sum(1, keepdims=True) + 2)
    shares = (labelled + PRIOR_STATEMENT_COUNT * mean) / (checkable + PRIOR_STATEMENT_COUNT)
    return list(np.log(shares / mean).mean(0).clip(*AGREEMENT_RANGE).round(2).tolist())
