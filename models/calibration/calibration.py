"""The correction that people's verdicts make to the level of the scores."""

from typing import NamedTuple

from torch import Tensor

# The model's own level counts as much as about 20 verdicts on facts that score 0.5.
PRIOR_WEIGHT = 5.0


class Estimate(NamedTuple):
    """Of a logit. A weight is one over the variance."""

    logit: float = 0.0
    weight: float = 0.0


def update_verdict_shift(shift: Estimate, scores: Tensor, accepted: Tensor) -> Estimate:
    """Return `shift` after one Newton step. The `scores` already include it."""
    weight = shift.weight + (scores * (1 - scores)).sum().item()
    return Estimate(
        shift.logit + (accepted - scores).sum().item() / (weight + PRIOR_WEIGHT), weight
    )
