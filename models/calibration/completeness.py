"""Estimates the KB's completeness c, the label frequency in the passages that it covers. Nearly all
top-ranked candidates are true, so their label rate approximates c."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import torch
from torch import Tensor
from torch.distributions import Beta

TOP_RANKS_PER_LABEL = 0.7  # The length of a ranking's top, per label.
ERROR_EXPONENT = 2  # In the top, the false rate grows as this power of the rank.
COMPLETENESS_PRIOR = (7.0, 3.0)  # The parameters of a beta distribution.
MIN_PRECISION_GAP = 0.01  # Of the first rank's precision, from 1.
POOR_PRECISION_PRIOR = (4.0, 1.0)  # A beta prior, for a ranking with a noisy top.


class LabelledRanking(NamedTuple):
    """The top's label rate estimates c if those candidates are true and held out. A poor ranking
    underestimates c, and one that was trained on the labels overestimates it."""

    scores: Tensor
    labels: Tensor
    share_is: Literal["about", "too low", "too high"] = "about"


def estimate_completeness(rankings: Sequence[LabelledRanking], chance_poor: float = 0.0) -> float:
    """Return the posterior mean, in logits, over a grid of c and of each ranking's bias. A label
    rate that decays fast over the top ranks is probably too low at the first. A ranking that was
    trained on the labels is larger, so it measures that decay better. `chance_poor` is the
    probability that the rate is too low without any decay."""
    grid = torch.linspace(0.0025, 0.9975, 200, dtype=torch.double)
    log_posterior = Beta(*COMPLETENESS_PRIOR).log_prob(grid)
    tops = [
        (_fit_top_label_rate(scores, labels), share_is) for scores, labels, share_is in rankings
    ]
    decay = min(
        (top_decay for (_, top_decay, _), share_is in tops if share_is != "too low"), default=1
    )
    for (share, _, size), share_is in tops:
        labelled = (
            1 - (1 - grid[:, None]) * grid if share_is == "too high" else grid[:, None] * grid
        )
        likelihood = size * (share * labelled.log() + (1 - share) * (1 - labelled).log())
        if share_is == "about":
            good = Beta(1 / (MIN_PRECISION_GAP + decay**3), 1).log_prob(grid).exp()
            precision = good.lerp(
                Beta(*POOR_PRECISION_PRIOR).log_prob(grid).exp(), chance_poor
            ).log()
            log_posterior = log_posterior + (likelihood + precision).logsumexp(1)
        else:
            # A bound favours no value on its right side.
            log_posterior = log_posterior + likelihood.amax(1)
    return float((log_posterior.softmax(0) @ grid.logit()).sigmoid())


def _fit_top_label_rate(scores: Tensor, labels: Tensor) -> tuple[float, float, float]:
    """Fit the label rate over the top ranks by least squares. Return its value at the first rank,
    its relative decay at the last, and the effective sample size."""
    top = labels[scores.argsort(descending=True, stable=True)][
        : int(TOP_RANKS_PER_LABEL * labels.sum())
    ]
    if not top.any():
        return 0, 1, 0
    ranks = (torch.arange(len(top)) + 0.5) / len(top)
    mean = 1 / (ERROR_EXPONENT + 1)  # Of the powered ranks.
    variance = 1 / (2 * ERROR_EXPONENT + 1) - mean**2
    slope = min(((top - top.mean()) * (ranks**ERROR_EXPONENT - mean)).mean().item() / variance, 0)
    share = min(top.mean().item() - slope * mean, 1)
    return share, min(-slope / share, 1), len(top) / (1 + mean**2 / variance)
