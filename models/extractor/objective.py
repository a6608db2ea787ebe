"""The default model's loss on a batch: positive-unlabelled, with soft labels and verdicts."""

from collections import Counter
from collections.abc import Sequence
from math import log

import torch
from torch import Tensor
from torch.nn.functional import softplus

from factmill.models.calibration.propensity import compute_training_coverage
from factmill.models.extractor.batches import Batch
from factmill.models.extractor.inputs import Example
from factmill.models.pooling import compute_segment_sum
from factmill.models.training.losses import VERDICT_WEIGHT, compute_pu_loss

LABEL_WEIGHT = 3  # Labels are rare, and the network learns sooner when they weigh more.
PROPENSITY = 0.9  # The probability that a true pair has its label, in a covered passage.
# That probability is halved for a relation with this many labels, and never cut below this share.
HALF_PROPENSITY_LABEL_COUNT, MIN_PROPENSITY_FACTOR = 3, 0.3
TEACHER_RECALL = 0.7  # The probability that the teacher is asked about a stated triple.
MAX_NEGATIVE_LOGIT = 30  # So that its odds stay finite.


class Objective:
    def __init__(
        self,
        examples: Sequence[Example],
        n_relations: int,
        n_batches: float,
        device: torch.device,
        *,
        is_distilled: bool = False,
    ) -> None:
        """`n_batches` is how many the examples are spread over."""
        counts = Counter(label for example in examples for label in example.labels)
        shares = [
            counts[index] / (counts[index] + HALF_PROPENSITY_LABEL_COUNT)
            for index in range(n_relations)
        ]
        self.propensity = PROPENSITY * torch.tensor(shares, device=device).clamp(
            min=MIN_PROPENSITY_FACTOR
        )
        self.mean_batch_weight = sum(e.bag_size**-0.5 for e in examples) / n_batches
        self.is_distilled = is_distilled

    def compute_label_loss(self, logits: Tensor, batch: Batch) -> Tensor:
        if self.is_distilled:
            propensity = torch.full_like(logits, TEACHER_RECALL)
        else:
            propensity = _compute_coverage(logits.detach(), batch) * self.propensity
            propensity = propensity * batch.is_listed[:, None]
        evidence = (-propensity).log1p().masked_fill(batch.verified_mask, -torch.inf)
        hard_losses = compute_pu_loss(logits, batch.labels, evidence)
        hard_losses = hard_losses * torch.where(batch.labels, LABEL_WEIGHT, 1)
        hard_losses = hard_losses * torch.where(batch.verified_mask, VERDICT_WEIGHT, 1)
        targets = batch.soft_labels
        soft_losses = LABEL_WEIGHT * targets * softplus(-logits) + (1 - targets) * softplus(logits)
        losses = torch.where(
            (targets >= 0) & ~batch.labels & ~batch.verified_mask, soft_losses, hard_losses
        )
        return (_compute_pair_weights(batch) * losses).sum() / self.mean_batch_weight

    def compute_ranking_loss(self, logits: Tensor, batch: Batch) -> Tensor:
        """A labelled pair should score above the unlabelled ones of its passage, however little of
        that the KB holds. It is a mean over the relations: where they are many, it adds nothing."""
        passages = batch.pairs[:, 0]
        odds = logits.clamp(max=MAX_NEGATIVE_LOGIT).exp() * (batch.type_mask & ~batch.labels)
        negative_odds = compute_segment_sum(odds, passages, len(batch.token_ids)).index_select(
            0, passages
        )
        weights = _compute_pair_weights(batch) * batch.labels
        losses = softplus(negative_odds.clamp(min=1e-9).log() - logits)
        return (weights * losses).mean(1).sum() / self.mean_batch_weight


def _compute_pair_weights(batch: Batch) -> Tensor:
    """A pair in many passages weighs more than a pair in one, but not in proportion."""
    return batch.type_mask * batch.bag_sizes[:, None] ** -0.5


def _compute_coverage(logits: Tensor, batch: Batch) -> Tensor:
    """Of each pair's passage, from its counts of labelled and of predicted pairs."""
    passages, shares = batch.pairs[:, 0], 1 / batch.bag_sizes[:, None]

    def sum_by_passage(values: Tensor) -> Tensor:
        by_pair = (values * batch.type_mask).amax(1, keepdim=True) * shares
        return compute_segment_sum(by_pair, passages, len(batch.token_ids))[passages]

    probabilities = (logits - log(LABEL_WEIGHT)).sigmoid()
    is_lone_pair = (batch.entities.amax(1, keepdim=True) < 2)[passages]
    return compute_training_coverage(
        sum_by_passage(batch.labels.float()), sum_by_passage(probabilities), is_lone_pair
    )
