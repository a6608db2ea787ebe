"""Logistic regression with per-relation weights, shrunk toward weights that all relations share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

Columns = Mapping[str, Tensor]  # Of candidates, by name.

MAX_ITERATIONS = 80
BIAS = "bias"
WEIGHTED_BIAS = "weighted_bias"  # A second intercept, whose input is a weight from 0 to 1.


class CoefficientPrior(NamedTuple):
    """The normal priors on a feature's weight, given by their precisions."""

    start: float = 0.0
    regularisation: float = 1.0  # Of the weight that all relations share, toward `start`.
    by_relation: float = torch.inf  # Of each relation's own addition to it, toward 0.
    least: float = -torch.inf


@dataclass(frozen=True)
class Regression:
    weights: dict[str, list[float]]  # For each feature, one for each relation.

    def __call__(self, rows: Columns) -> Tensor:
        return torch.stack(list(self.compute_contributions(rows).values())).sum(0)

    def compute_contributions(self, rows: Columns) -> dict[str, Tensor]:
        return {
            name: select_by_relation(weights, rows) * rows.get(name, 1)
            for name, weights in self.weights.items()
        }


def select_by_relation(values: list[float], rows: Columns) -> Tensor:
    """The last of the `values` is for every relation that was added after training."""
    indexes = (rows["relation_index"].long() - 1).clamp(max=len(values) - 1)
    return torch.tensor(values, dtype=torch.double)[indexes]


def fit_regression(
    rows: Columns,
    terms: Mapping[str, CoefficientPrior],
    compute_loss: Callable[[Tensor], Tensor],
    n_relations: int,
    other_parameters: Sequence[Tensor] = (),
) -> Regression:
    """`compute_loss` takes the rows' logits. Its `other_parameters` are fitted too, in place."""
    labels, relations = rows["label"] > 0, rows["relation_index"].long() - 1
    inputs = torch.stack([rows.get(name, torch.ones(len(labels))) for name in terms], 1).float()
    mean, shared_precision, deviation_precision, lower_bound = torch.tensor(list(terms.values())).T
    # The search is over standardised inputs, and deviations in units of their uncertainty.
    is_bias = torch.tensor([name == BIAS for name in terms])
    is_centred = torch.tensor([name not in (BIAS, WEIGHTED_BIAS) for name in terms])
    centre = inputs.mean(0).nan_to_num() * is_centred
    inputs = inputs - centre
    curvature = 0.05 * inputs.square()
    shared_unit = (curvature.sum(0) + shared_precision).rsqrt()
    by_relation = torch.zeros(n_relations, len(terms)).index_add(0, relations, curvature)
    deviation_unit = (by_relation + deviation_precision).rsqrt()
    shared = torch.zeros(len(terms), requires_grad=True)
    deviations = torch.zeros(n_relations, len(terms), requires_grad=True)
    optimiser = torch.optim.LBFGS(
        [shared, deviations, *other_parameters],
        max_iter=MAX_ITERATIONS,
        history_size=20,
        line_search_fn="strong_wolfe",
    )

    def compute_weights() -> Tensor:
        values: Tensor = (
            mean + shared * shared_unit + deviations * deviation_unit + is_bias * (mean @ centre)
        )
        return values.maximum(lower_bound)

    def compute_objective() -> Tensor:
        optimiser.zero_grad()
        logits = (inputs * compute_weights().index_select(0, relations)).sum(1)
        penalty = (shared_precision * (shared * shared_unit).square()).sum()
        penalty = (
            penalty
            + (
                deviation_precision.nan_to_num(posinf=0) * (deviations * deviation_unit).square()
            ).sum()
        )
        total: Tensor = compute_loss(logits) + penalty / 2
        total.backward()
        return total

    optimiser.step(compute_objective)
    values = compute_weights().detach().double()
    values -= is_bias * (values @ centre.double())[:, None]
    return Regression(dict(zip(terms, values.T.tolist(), strict=True)))
