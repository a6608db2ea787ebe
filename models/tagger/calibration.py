"""Calibrating the tagger's confidence on the unseen names of held-out texts."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from math import log
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from factmill.models.tagger.plan import AnnotatedText
from factmill.models.tagger.tagger import Tagger, TaggerConfig

MAX_LABEL_FREQUENCY = 0.8  # The KB is assumed to lack at least a fifth of the names.


class ValidationResult(NamedTuple):
    """Metrics over the distinct names that occur only in the held-out texts."""

    name_count: int  # Of those in the KB.
    recall: float  # Of exact matches of span and type.
    slope: float
    intercept: float
    label_frequency: float  # The fraction of true names that are in the KB.


def validate_tagger(
    tagger: Tagger, held_out: Sequence[AnnotatedText], training_names: Collection[str]
) -> ValidationResult:
    """Evaluate `tagger` on `held_out`, ignoring `training_names`, which are in lower case."""
    predictions: dict[str, tuple[float, bool]] = {}
    recalled: dict[str, bool] = {}
    predicted = tagger.predict_spans([example.text for example in held_out])
    for (text, names), tagged in zip(held_out, predicted, strict=True):
        spans = {name[:2] for name in names}
        predicted_spans = {span[:3] for span in tagged}
        seen_names = [n for n in names if text[n.start : n.end].lower() in training_names]
        for name in set(names).difference(seen_names):
            form = text[name.start : name.end].lower()
            recalled[form] = recalled.get(form, False) or name in predicted_spans
        for start, end, _, confidence in tagged:
            if not any(name.start <= start and end <= name.end for name in seen_names):
                form = text[start:end].lower()
                prediction = (confidence, (start, end) in spans)
                predictions[form] = max(predictions.get(form, (0, False)), prediction)
    recall = sum(recalled.values()) / max(len(recalled), 1)
    return ValidationResult(len(recalled), recall, *fit_confidence(list(predictions.values())))


def calibrate_config(
    config: TaggerConfig, result: ValidationResult, expected_kb_recall: float
) -> TaggerConfig:
    """The higher `expected_kb_recall` is, the lower the odds of a name that the KB lacks."""
    unlabelled_rate = 1 - expected_kb_recall * result.label_frequency
    return replace(
        config,
        slope=result.slope,
        intercept=round(result.intercept + log(unlabelled_rate), 3),
        passed_over=round((1 - result.label_frequency) / unlabelled_rate, 3),
    )


def fit_confidence(predictions: Sequence[tuple[float, bool]]) -> tuple[float, float, float]:
    """Fit positive-unlabelled Platt scaling to `predictions`, which are (score, is in the KB).

    Returns the slope, the intercept and the label frequency, which is the upper asymptote.
    """
    scores, in_kb = np.array(predictions, float).reshape(-1, 2).T
    logits = logit(scores.clip(1e-6, 1 - 1e-6))

    def compute_loss(values: Sequence[float]) -> float:
        slope, intercept, frequency = values
        probabilities = (frequency * expit(slope * logits + intercept)).clip(1e-6, 1 - 1e-6)
        prior = 2 * (slope - 1) ** 2 + intercept**2 / 2
        return float(prior - np.log(np.where(in_kb, probabilities, 1 - probabilities)).sum())

    bounds = [(0.3, 3), (-6, 3), (0.05, 1)]
    slope, intercept, frequency = minimize(compute_loss, [1, 0, 0.7], bounds=bounds).x.tolist()
    return round(slope, 3), round(intercept, 3), min(frequency, MAX_LABEL_FREQUENCY)
