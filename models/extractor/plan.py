"""How the default model is trained."""

import random
from collections.abc import Sequence
from dataclasses import replace
from math import ceil, log2

import torch

from factmill.models.batching import get_token_budget
from factmill.models.extractor.batches import Batch, collate_batch
from factmill.models.extractor.inputs import Example, Passage
from factmill.models.extractor.negation_augmentation import find_statements, sample_negations
from factmill.models.extractor.objective import Objective
from factmill.models.extractor.reader import Reader
from factmill.models.extractor.selection import compute_sampling_probabilities
from factmill.models.extractor.tokens import Tokens
from factmill.models.training.loop import TrainingSpec, compute_warmup_decay_rate
from factmill.models.training.muon import Muon

HEAD_LEARNING_RATE = 1.2e-3
MATRIX_LEARNING_RATE = 1.5e-3
TOKEN_MASK_RATE = 0.15  # Of mention tokens, so that the reader does not only memorise names.
# A small set of triples is separable by names alone, so whole entities are masked too: half of them
# where there are this many triples.
HALF_MASKED_TRIPLE_COUNT = 600
MAX_ENTITY_MASK_RATE = 0.9  # A share of the entities.
MIN_STEPS, MIN_DISTILLED_STEPS = 200, 80
DISTILLED_EPOCHS = 2
MAX_EPOCHS = 12
# A GPU gets larger batches than a CPU only while an epoch still has this many steps.
MIN_GPU_EPOCH_STEPS = 300


def build_reader_spec(
    reader: Reader,
    passages: Sequence[Passage],
    *,
    epochs: int,
    learning_rate: float,
    seed: int,
    english: bool = True,
    is_distilled: bool = False,
) -> TrainingSpec[list[Tokens]]:
    """With 0 epochs, their number is chosen. There is no dropout: it slows the step, and masking
    mentions regularises enough. With `is_distilled`, the teacher has labelled every passage."""
    tokenised, rng = reader.tokenizer(passages), random.Random(seed)
    n_tokens = sum(item.size for item in tokenised)
    epochs = epochs or choose_epochs(n_tokens, reader.n_relations, is_distilled=is_distilled)
    statements = list(map(find_statements, passages)) if english else []
    examples = [example for passage in passages for example in passage.examples]
    probabilities = (
        [1.0] * len(passages) if is_distilled else compute_sampling_probabilities(passages)
    )
    budget, is_on_cpu = _choose_batch_tokens(n_tokens), reader.device.type == "cpu"
    if not is_on_cpu:
        epoch_tokens = sum(
            i.size * probability for i, probability in zip(tokenised, probabilities, strict=True)
        )
        largest = min(int(epoch_tokens) // MIN_GPU_EPOCH_STEPS, get_token_budget(reader.device))
        budget = max(budget, largest)
    schedule, n_batches = [], 0
    for _ in range(epochs):
        negations = sample_negations(passages, statements, rng)
        augmented = dict(zip(negations, reader.tokenizer(list(negations.values())), strict=True))
        items = [
            augmented.get(index, item)
            for index, item in enumerate(tokenised)
            if probabilities[index] == 1 or rng.random() < probabilities[index]
        ]
        # The sample of a tiny corpus may be empty.
        batches = _build_batches(items or tokenised, budget, rng)
        n_batches += len(batches)
        rng.shuffle(batches)
        schedule.append(batches)
    _initialise_output_bias(reader, examples)
    objective = Objective(
        examples, reader.n_relations, n_batches / epochs, reader.device, is_distilled=is_distilled
    )
    entity_mask_rate = min(
        HALF_MASKED_TRIPLE_COUNT / (HALF_MASKED_TRIPLE_COUNT + _count_triples(passages)),
        MAX_ENTITY_MASK_RATE,
    )

    def collate_items(items: list[Tokens]) -> Batch:
        width = 0 if is_on_cpu else max(item.width for item in items)
        return collate_batch(items, reader.n_relations, width)

    def compute_loss(batch: Batch) -> torch.Tensor:
        batch = batch.to(reader.device)
        is_masked = _sample_masked_tokens(batch, entity_mask_rate)
        token_ids = batch.token_ids.masked_fill(is_masked, reader.tokenizer.mask_id)
        batch = replace(batch, token_ids=token_ids)
        logits, _ = reader(batch)
        return objective.compute_label_loss(logits, batch) + objective.compute_ranking_loss(
            logits, batch
        )

    pretrained = [p for p in reader.encoder.transformer.parameters() if p.requires_grad]
    matrices = reader.head.list_inner_matrices()
    others = (p for p in reader.head.parameters() if p not in set(matrices))
    new_parameters = [*reader.encoder.types.parameters(), *others]
    groups = [
        {"params": pretrained, "lr": learning_rate},
        {"params": new_parameters, "lr": HEAD_LEARNING_RATE},
    ]
    return TrainingSpec(
        epochs=schedule,
        collate=collate_items,
        loss=compute_loss,
        optimisers=[torch.optim.AdamW(groups, fused=True), Muon(matrices, MATRIX_LEARNING_RATE)],
        seed=seed,
        rate=compute_warmup_decay_rate,
        dropout=False,
        divide=lambda items, n: [items[index::n] for index in range(min(n, len(items)))],
    )


def choose_epochs(n_tokens: int, n_relations: int, *, is_distilled: bool = False) -> int:
    """More relations take longer to learn, and a small corpus needs more passes. A distilled reader
    trains for less, since it does not score alone."""
    n_steps = max(n_tokens // _choose_batch_tokens(n_tokens), 1)
    if is_distilled:
        return min(max(DISTILLED_EPOCHS, ceil(MIN_DISTILLED_STEPS / n_steps)), MAX_EPOCHS)
    return min(max(round(2 + 0.5 * log2(n_relations)), ceil(MIN_STEPS / n_steps)), MAX_EPOCHS)


def _count_triples(passages: Sequence[Passage]) -> float:
    probabilities = {
        (passage.entities[example.head].id, label, passage.entities[example.tail].id): probability
        for passage in passages
        for example in passage.examples
        for label, probability in _get_targets(example).items()
    }
    return sum(probabilities.values())


def _get_targets(example: Example) -> dict[int, float]:
    return (example.soft_labels or {}) | dict.fromkeys(example.labels, 1.0)


def _choose_batch_tokens(n_tokens: int) -> int:
    """Tokens in a batch."""
    return min(max(n_tokens // 40, 256), 1280)


def _build_batches(items: list[Tokens], budget: int, rng: random.Random) -> list[list[Tokens]]:
    # Sorting by length minimises padding, and the jitter varies the batches between epochs.
    by_length = sorted(items, key=lambda i: (len(i.chunks), i.max_length * rng.uniform(1, 1.05)))
    batches: list[list[Tokens]] = []
    for item in by_length:
        if not batches or (len(batches[-1]) + 0.5) * item.size > budget:
            batches.append([])
        batches[-1].append(item)
    return batches


def _initialise_output_bias(reader: Reader, examples: Sequence[Example]) -> None:
    targets = [(*item, e.bag_size) for e in examples for item in _get_targets(e).items()]
    labels = torch.tensor([label for label, _, _ in targets], dtype=torch.long)
    weights = torch.tensor([probability * size**-0.5 for _, probability, size in targets])
    total = sum(e.bag_size**-0.5 for e in examples)
    rates = (labels.bincount(weights, minlength=reader.n_relations) + 1) / (total + 2)
    with torch.no_grad():
        reader.head.output.bias.copy_(rates.logit())


def _sample_masked_tokens(batch: Batch, entity_mask_rate: float) -> torch.Tensor:
    """Mask some tokens of any mention, and whole entities at `entity_mask_rate`."""
    tokens = torch.rand_like(batch.token_ids, dtype=torch.float32) < TOKEN_MASK_RATE
    entities = torch.rand_like(batch.entities, dtype=torch.float32) < entity_mask_rate
    mentions = entities.gather(1, batch.entities.clamp(min=0))
    return (batch.mention_mask.bool() & (tokens[:, None, :] | mentions[:, :, None])).any(1)
