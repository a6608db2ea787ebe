"""The training specification of the bag-level models, with early stopping on validation AP."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import ceil

import torch
from torch import Tensor

from factmill.models.bags.inputs import Bag
from factmill.models.bags.network import BagNetwork
from factmill.models.calibration.metrics import compute_average_precision
from factmill.models.extractor.inputs import encode_multi_hot
from factmill.models.training.loop import TrainingSpec
from factmill.models.training.losses import compute_bag_loss, compute_class_weights

OPTIMISERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "adadelta": partial(torch.optim.Adadelta, rho=0.95, eps=1e-6),
    "adam": partial(torch.optim.Adam, fused=True),
    "nadam": torch.optim.NAdam,
    "sgd": torch.optim.SGD,
}
MIN_EPOCHS, MIN_STEPS, MAX_EPOCHS = 15, 700, 60
PATIENCE_STEPS = 150
SCORING_BATCH_SENTENCES = 256


def build_bag_spec(
    network: BagNetwork, train: Sequence[Bag], validation: Sequence[Bag]
) -> TrainingSpec[Tensor]:
    settings = network.settings
    labels = _encode_labels(train, network.n_relations)
    device = network.output.weight.device
    class_weights = compute_class_weights(labels).to(device)
    n_steps = ceil(len(train) / settings.batch_size)
    epochs = settings.epochs or min(max(MIN_EPOCHS, ceil(MIN_STEPS / n_steps)), MAX_EPOCHS)
    rng = torch.Generator().manual_seed(settings.seed)
    orders = [torch.randperm(len(train), generator=rng) for _ in range(epochs)]

    def compute_loss(rows: Tensor) -> Tensor:
        outputs = network([train[row] for row in rows.tolist()])
        targets = labels[rows].to(device)
        return compute_bag_loss(settings.loss, outputs, targets, class_weights).mean()

    def compute_validation_ap() -> float:
        batches = iter_scoring_batches(validation)
        logits = torch.cat([network.compute_logits(batch)[0] for batch in batches]).flatten()
        return compute_average_precision(logits.numpy(), is_positive, int(is_positive.sum()))

    is_positive = _encode_labels(validation, network.n_relations).flatten().numpy()
    pretrained = set(network.reader.parameters()) if settings.fine_tune else set()
    new_parameters = [weight for weight in network.parameters() if weight not in pretrained]
    optimisers = [OPTIMISERS[settings.optimiser](new_parameters, lr=settings.learning_rate)]
    if pretrained:
        optimisers.append(torch.optim.AdamW(network.reader.parameters(), lr=2e-5))
    return TrainingSpec(
        epochs=[order.split(settings.batch_size) for order in orders],
        loss=compute_loss,
        optimisers=optimisers,
        seed=settings.seed,
        # Plain SGD at BERT-Side's rate diverges without tight gradient clipping.
        max_norm=0.25 if settings.optimiser == "sgd" else 5.0,
        compute_metric=compute_validation_ap if is_positive.any() else None,
        patience=max(3, PATIENCE_STEPS // n_steps),
    )


def iter_scoring_batches(bags: Sequence[Bag]) -> Iterator[Sequence[Bag]]:
    """Yield consecutive slices of `bags` with about SCORING_BATCH_SENTENCES sentences each."""
    start = size = 0
    for end, bag in enumerate(bags, start=1):
        size += len(bag.sentences)
        if size >= SCORING_BATCH_SENTENCES or end == len(bags):
            yield bags[start:end]
            start, size = end, 0


def _encode_labels(bags: Sequence[Bag], n_relations: int) -> Tensor:
    return torch.from_numpy(encode_multi_hot([bag.labels for bag in bags], n_relations))
