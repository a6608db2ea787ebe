"""Fitting the blend by positive-unlabelled learning, with one propensity model."""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy

from factmill.models.calibration.blend import Blend, build_mix_inputs
from factmill.models.calibration.calibration import Estimate
from factmill.models.calibration.completeness import LabelledRanking, estimate_completeness
from factmill.models.calibration.features import GRAPH_FEATURES, MARGIN_FEATURES, POSITION_FEATURES
from factmill.models.calibration.propensity import Propensity
from factmill.models.calibration.regression import (
    BIAS,
    WEIGHTED_BIAS,
    CoefficientPrior,
    Columns,
    Regression,
    fit_regression,
)

MIN_COMPLETENESS, MAX_COMPLETENESS, MAX_PAIR_COMPLETENESS = 0.1, 0.9, 0.99
POOR_READER_PROBABILITY = 0.4  # That the reader's top triples are often false.
# A relation is fully covered once the KB has this share of what the reader finds of it.
FULL_COVERAGE_SHARE = 0.2
# The margin is the smallest that clips at most this share of the validation triples.
MIN_MARGIN, CLIPPED_SHARE, MIN_CLIPPED_COUNT = 1.0, 0.05, 8
# Of the normal priors on the logits of the propensity model's fitted probabilities.
PROPENSITY_PRECISION = 0.5
DEFAULT_NOISE = 0.05  # Of a KB that is not consistent with the corpus. Any other has none.

INTERCEPT_PRIOR = CoefficientPrior(0, 0.01, by_relation=2)
FEATURE_PRIOR, SHARED_FEATURE_PRIOR = CoefficientPrior(0, 1, by_relation=10), CoefficientPrior(0, 1)
# Unlabelled true facts among the reader's top triples look like errors, so these priors are strong.
STACKER_PRIORS = {
    BIAS: CoefficientPrior(0, 30),
    "text": CoefficientPrior(1, 300, least=0.1),
    WEIGHTED_BIAS: CoefficientPrior(0, 1, by_relation=4),
    "reader": CoefficientPrior(-0.2, 20, by_relation=100),
    "prior": CoefficientPrior(0.7, 60, least=0),
    **dict.fromkeys(MARGIN_FEATURES, CoefficientPrior(0, 50)),
    "behind_best_pair": CoefficientPrior(-0.2, 50),
    "repeats": CoefficientPrior(0.3, 5, least=0),
}
# The labels of a KB that is not consistent with the corpus are of its best-known entities, whose
# statements are right more often than others. They say little about the level of all scores.
FIXED_LEVEL = {BIAS: CoefficientPrior(0, 1e5), "text": CoefficientPrior(1, 1e5)}


def fit_blend(
    rows: Columns, held_out: Tensor, label_weights: list[float], verdict_shift: Estimate
) -> Blend:
    """Only the `held_out` rows fit the reader's weight, since it was trained on the others.
    `label_weights` has an entry for each relation. The blend adds one for later relations."""
    label_weights = [*label_weights, 0.0]
    propensity = Propensity(_compute_relation_shares(rows, len(label_weights)), MAX_COMPLETENESS)
    listed = _select_rows(rows, rows["is_listed"] > 0)
    initial_terms = _build_prior_terms([*POSITION_FEATURES, "text"], SHARED_FEATURE_PRIOR)
    noise = DEFAULT_NOISE * (not any(label_weights))
    propensity = _fit_propensity(listed, initial_terms, replace(propensity, noise=noise))
    initial_prior = _fit_regression(
        listed, _build_prior_terms([*POSITION_FEATURES], SHARED_FEATURE_PRIOR), propensity
    )
    completeness = _estimate_completeness(rows, held_out, initial_prior(rows), propensity)
    propensity = replace(propensity, completeness=completeness)
    prior = _fit_regression(
        listed, _build_prior_terms([*POSITION_FEATURES], FEATURE_PRIOR), propensity
    )
    validation = _select_rows(build_mix_inputs(rows, prior(rows), label_weights), held_out)
    mix_terms = STACKER_PRIORS if any(label_weights) else STACKER_PRIORS | FIXED_LEVEL
    mix = _fit_regression(validation, mix_terms, propensity)
    known_prior = _fit_regression(
        listed, _build_prior_terms([*POSITION_FEATURES, *GRAPH_FEATURES], FEATURE_PRIOR), propensity
    )
    pairs = _select_rows(validation, validation["pair_known"] > 0)
    propensity = replace(
        propensity, pair_completeness=_fit_pair_completeness(pairs, mix, propensity)
    )
    # The margin grows if the reader misses many true triples.
    triples = _select_rows(validation, validation["label"] > 0)
    margins = (mix(triples) - triples["text"]).sort(descending=True).values
    margin = max(
        [MIN_MARGIN, *margins[max(int(CLIPPED_SHARE * len(margins)), MIN_CLIPPED_COUNT) :].tolist()]
    )
    return Blend(label_weights, prior, known_prior, mix, margin, propensity, verdict_shift)


def _compute_relation_shares(rows: Columns, relation_count: int) -> list[float]:
    def sum_by_relation(values: Tensor) -> Tensor:
        return (rows["relation_index"].long() - 1).bincount(values, relation_count).double()

    predicted = sum_by_relation(rows["coverage"] * (rows["text"] > 0))
    return (
        (sum_by_relation(rows["label"]) / (FULL_COVERAGE_SHARE * predicted + 1))
        .clamp(max=1)
        .tolist()
    )


def _build_prior_terms(features: list[str], term: CoefficientPrior) -> dict[str, CoefficientPrior]:
    return {BIAS: INTERCEPT_PRIOR} | dict.fromkeys(features, term)


def _fit_regression(
    rows: Columns, terms: dict[str, CoefficientPrior], propensity: Propensity
) -> Regression:
    coverage, labels = propensity.compute_coverage(rows).float(), rows["label"].float()

    def compute_loss(logits: Tensor) -> Tensor:
        return _compute_loss(coverage * propensity.compute_label_rate(logits.sigmoid()), labels)

    return fit_regression(rows, terms, compute_loss, len(propensity.relation_shares))


def _fit_propensity(
    rows: Columns, terms: dict[str, CoefficientPrior], propensity: Propensity
) -> Propensity:
    """Fit the minimum coverage and the noise, jointly with a regression that is discarded."""
    means = torch.tensor([propensity.min_corpus_coverage, DEFAULT_NOISE]).logit()
    parameters = means.clone().requires_grad_()

    def compute_loss(logits: Tensor) -> Tensor:
        floor, noise = parameters.sigmoid()
        rates = propensity.compute_label_rate(logits.sigmoid(), noise * bool(propensity.noise))
        probabilities = rates * propensity.compute_coverage(rows, floor).float()
        penalty = PROPENSITY_PRECISION * (parameters - means).square().sum() / 2
        return _compute_loss(probabilities, rows["label"].float()) + penalty

    fit_regression(rows, terms, compute_loss, len(propensity.relation_shares), [parameters])
    floor, noise = parameters.sigmoid().tolist()
    return replace(propensity, min_corpus_coverage=floor, noise=noise * bool(propensity.noise))


def _estimate_completeness(
    rows: Columns, held_out: Tensor, prior: Tensor, propensity: Propensity
) -> float:
    coverage, labels = propensity.compute_coverage(rows, torch.zeros(())), rows["label"]
    is_covered = coverage >= min(0.5, coverage[labels > 0].median().nan_to_num().item())
    is_covered &= rows["is_listed"] > 0
    is_unseen, with_text = is_covered & held_out, prior + rows["text"]
    rankings = [
        LabelledRanking(prior[is_covered], labels[is_covered], "too low"),
        LabelledRanking(with_text[is_covered], labels[is_covered], "too high"),
        LabelledRanking(with_text[is_unseen], labels[is_unseen]),
    ]
    return min(
        max(estimate_completeness(rankings, POOR_READER_PROBABILITY), MIN_COMPLETENESS),
        MAX_COMPLETENESS,
    )


def _fit_pair_completeness(rows: Columns, mix: Regression, propensity: Propensity) -> float:
    """Some KBs lack whole pairs, and others single triples. The best candidates tell which."""
    probabilities = mix(rows).sigmoid()
    weights = probabilities**4
    labelled = (weights * rows["label"]).sum() + propensity.completeness
    share = (labelled / ((weights * probabilities).sum() + 1)).item()
    return min(max(share, propensity.completeness), MAX_PAIR_COMPLETENESS)


def _compute_loss(probabilities: Tensor, labels: Tensor) -> Tensor:
    return binary_cross_entropy(probabilities.clamp(1e-9, 1 - 1e-6), labels, reduction="sum")


def _select_rows(rows: Columns, mask: Tensor) -> Columns:
    return {name: column[mask] for name, column in rows.items()}
