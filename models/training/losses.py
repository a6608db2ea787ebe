"""The loss functions."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

VERDICT_WEIGHT = 3  # A person's verdict counts as this many labels from the KB.


def compute_pu_loss(logits: Tensor, labels: Tensor, evidence: Tensor) -> Tensor:
    """Positive-unlabelled cross-entropy: only some of the true rows have a label.

    `evidence` is an unlabelled row's log likelihood ratio, true against false: minus infinity for a
    verified negative, and 0 with no information. Unlike in plain cross-entropy, the gradient of a
    confident unlabelled positive vanishes, so it is not memorised as a negative.
    """
    return torch.where(labels, softplus(-logits), softplus(logits) - softplus(logits + evidence))


def compute_bag_loss(name: str, outputs: Tensor, labels: Tensor, class_weights: Tensor) -> Tensor:
    """Return each bag's loss under the setting `model.loss`, whose value is `name`.

    For sigmoid and squared, `outputs` are logits. For softmax and balanced they are log
    probabilities whose last class is NA, and a bag's several labels share its weight equally.
    """
    targets = labels.float()
    if name == "sigmoid":
        return binary_cross_entropy_with_logits(outputs, targets, reduction="none").sum(1)
    if name == "squared":
        return (outputs.sigmoid() - targets).square().sum(1)
    targets = append_na_class(labels).float()
    targets = targets / targets.sum(1, keepdim=True)
    return -(targets * outputs * (class_weights if name == "balanced" else 1)).sum(1)


def append_na_class(labels: Tensor) -> Tensor:
    return torch.cat([labels, ~labels.any(1, keepdim=True)], dim=1)


def compute_class_weights(labels: Tensor) -> Tensor:
    """For each class, the inverse root of its count, scaled so that the average bag weighs 1."""
    counts = append_na_class(labels).sum(0).clamp(min=1)
    return counts**-0.5 * counts.sum() / counts.sqrt().sum()
