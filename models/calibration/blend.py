"""The final score: the text score with its context features, given that the KB lacks the triple.
docs/scoring.md has a worked example."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor
from torch.nn.functional import softplus

from factmill.models.calibration.calibration import Estimate
from factmill.models.calibration.features import MARGIN_FEATURES
from factmill.models.calibration.propensity import CoverageWeights, Propensity
from factmill.models.calibration.regression import (
    WEIGHTED_BIAS,
    Columns,
    Regression,
    select_by_relation,
)


class Probabilities(NamedTuple):
    """Probabilities that the documents state a triple."""

    prior: Tensor  # By the prior alone. NaN where the prior has no weight.
    true: Tensor  # By the text too, whatever the KB says of the pair.
    missing: Tensor  # Given that the KB lacks it.
    coverage: Tensor


@dataclass(frozen=True)
class Blend:
    # For each relation, from 0 to 1: how far what was learned from the KB's labels counts.
    label_weights: list[float]
    prior: Regression  # Of the mentions' positions. It reads no words.
    known_prior: Regression  # Of those and the KB's other triples, in a passage that the KB knows.
    mix: Regression  # Of the text score, a prior and the competing candidates' scores.
    margin: float  # In logits: the most that the result can lie above the text score.
    propensity: Propensity
    verdict_shift: Estimate  # The logit offset of the accept rate from the scores.

    def __call__(self, rows: Columns) -> Probabilities:
        coverage = self.propensity.compute_coverage(rows)
        priors = self.prior(rows), self.known_prior(rows)
        new, known = (self._compute_probability(rows, prior) for prior in priors)
        missing = compute_unlabelled_posterior(new, known, coverage, self.propensity.completeness)
        # Where the KB relates the pair otherwise, a rule may imply the triple.
        label_weight = select_by_relation(self.label_weights, rows)
        pair_completeness = self.propensity.pair_completeness
        implied = (label_weight * rows["implied"] / pair_completeness).clamp(max=0.99)
        of_pair = 1 - (1 - known) * (1 - implied)
        by_pair = compute_unlabelled_posterior(new, of_pair, label_weight, pair_completeness)
        missing = torch.where((rows["pair_known"] > 0) & (rows["label"] == 0), by_pair, missing)
        missing = (missing.logit(1e-9) + self.verdict_shift.logit).sigmoid()
        prior = priors[0].sigmoid().lerp(priors[1].sigmoid(), coverage)
        entity_probability = rows["entities_real"]
        return Probabilities(
            prior.masked_fill(label_weight == 0, torch.nan),
            entity_probability * new.lerp(known, coverage),
            entity_probability * missing,
            coverage,
        )

    def _compute_probability(self, rows: Columns, prior: Tensor) -> Tensor:
        logits = self.mix(build_mix_inputs(rows, prior, self.label_weights))
        return (logits - softplus(logits - rows["text"] - self.margin, beta=4)).sigmoid()

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        weights = CoverageWeights(*stored["propensity"]["coverage_weights"])
        fields: dict[str, Any] = {
            **{name: Regression(**stored[name]) for name in ("prior", "known_prior", "mix")},
            "propensity": Propensity(**stored["propensity"] | {"coverage_weights": weights}),
            "verdict_shift": Estimate(*stored["verdict_shift"]),
        }
        return cls(**stored | fields)


def build_mix_inputs(rows: Columns, prior: Tensor, label_weights: list[float]) -> Columns:
    """With a label weight of 0, only the text score and its repeats remain."""
    weight = select_by_relation(label_weights, rows)
    learned = {WEIGHTED_BIAS: torch.ones_like(weight), "prior": prior, "reader": rows["reader"]}
    learned |= {name: rows[name] for name in MARGIN_FEATURES}
    return {**rows, **{name: weight * column for name, column in learned.items()}}


def compute_unlabelled_posterior(
    new: Tensor, known: Tensor, coverage: Tensor, completeness: float
) -> Tensor:
    """Return P(true given unlabelled), where the propensity is `coverage` * `completeness`.

    >>> half = torch.tensor(0.5)
    >>> posterior = compute_unlabelled_posterior(half, half, torch.tensor([0.0, 1.0]), 0.75)
    >>> [round(value, 2) for value in posterior.tolist()]
    [0.5, 0.2]
    """
    true_and_unlabelled = (1 - coverage) * new + coverage * known * (1 - completeness)
    return true_and_unlabelled / (1 - coverage * known * completeness)
