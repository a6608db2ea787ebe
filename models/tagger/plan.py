"""The tagger's training specification. A word outside all mentions is unlabelled, not negative."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, softplus

from factmill.models.device import copy_to_device
from factmill.models.tagger.chunks import (
    IN_WORD,
    MIXED,
    TITLE,
    UPPER,
    WORD,
    Chunk,
    split_chunks,
)
from factmill.models.tagger.tagger import BEGINS, FIRST_TYPE, INSIDE, Tagger
from factmill.models.training.loop import TrainingSpec, compute_warmup_decay_rate

MAX_TOKENS = 240_000  # In total, over all epochs.
MAX_EPOCHS = 5
BATCH_TOKENS = 450
NAME_MASK_RATE, CONTEXT_MASK_RATE = 0.1, 0.02  # So that it learns from context too.
# An unlabelled word's loss is (1 - (1 - p) ** q) / q with this q, so it is at most 1 / q.
LOSS_EXPONENT = 0.7
NAME_WEIGHT = 1.5
RETAINED_MENTION_FACTOR = 1.5  # Of a name's n mentions, this times sqrt(n) are not substituted.
MIN_CAPITAL_WEIGHT = 0.1


class NameAnnotation(NamedTuple):
    start: int
    end: int
    type: str


class AnnotatedText(NamedTuple):
    """A text, and its mentions of the KB's entities."""

    text: str
    names: list[NameAnnotation]


class TokenExample(NamedTuple):
    """A chunk, with each token's labels and loss weight."""

    chunk: Chunk
    types: NDArray[np.int64]  # -1 outside the mentions.
    begins: NDArray[np.bool_]
    weights: NDArray[np.float32]


def build_tagger_spec(
    tagger: Tagger, texts: Sequence[AnnotatedText], probable_names: Collection[str], seed: int
) -> TrainingSpec[list[TokenExample]]:
    """The `probable_names` are words with a loss weight of 0."""
    texts = substitute_frequent_names(texts, random.Random(seed))
    counts = _count_names(texts)
    examples = [x for text in texts for x in _build_examples(tagger, text, counts, probable_names)]
    _reweight_examples(examples)

    def compute_loss(batch: list[TokenExample]) -> Tensor:
        logits = tagger([_mask_tokens(example, tagger.tokenizer.mask_id) for example in batch])
        columns = zip(*((*example[1:], example.chunk.boundaries) for example in batch), strict=True)
        types, begins, weights, boundaries = (
            copy_to_device(torch.from_numpy(np.concatenate(column)), logits.device)
            for column in columns
        )
        in_name, inside = types >= 0, logits[:, INSIDE]
        unlabelled = (1 - torch.exp(-LOSS_EXPONENT * softplus(inside))) / LOSS_EXPONENT
        type_losses = cross_entropy(
            logits[:, FIRST_TYPE:], types, ignore_index=-1, reduction="none"
        )
        boundary_losses = binary_cross_entropy_with_logits(
            logits[:, BEGINS], begins.float(), reduction="none"
        )
        auxiliary_losses = type_losses + 2 * boundary_losses * (boundaries != IN_WORD)
        labelled = softplus(-inside) + auxiliary_losses / NAME_WEIGHT
        return (torch.where(in_name, labelled, unlabelled) * weights).sum() / BATCH_TOKENS

    pretrained = [p for p in tagger.encoder.transformer.parameters() if p.requires_grad]
    new_parameters = [p for name, p in tagger.named_parameters() if ".transformer." not in name]
    groups = [{"params": pretrained, "lr": 8e-4}, {"params": new_parameters, "lr": 3e-3}]
    return TrainingSpec(
        epochs=[_build_batches(examples, random.Random(seed))],
        loss=compute_loss,
        optimisers=[torch.optim.AdamW(groups, fused=True)],
        seed=seed,
        rate=compute_warmup_decay_rate,
        dropout=False,
        max_norm=1.0,
    )


def substitute_frequent_names(
    texts: Sequence[AnnotatedText], rng: random.Random
) -> list[AnnotatedText]:
    """Augment `texts` by replacing most mentions of a frequent name with others of its type."""
    counts, by_type = _count_names(texts), defaultdict(list)
    typed_forms = {(n.type, text[n.start : n.end]) for text, names in texts for n in names}
    for type_name, form in sorted(typed_forms):
        by_type[type_name].append(form)

    def substitute_names(text: str, names: list[NameAnnotation]) -> AnnotatedText:
        output, consumed, spans = "", 0, []
        for start, end, type_name in sorted(names):
            if start < consumed:
                continue  # Given mentions may overlap.
            form = text[start:end]
            if rng.random() > RETAINED_MENTION_FACTOR * counts[form.lower()] ** -0.5:
                form = rng.choice(by_type[type_name])
            output += text[consumed:start] + form
            spans.append(NameAnnotation(len(output) - len(form), len(output), type_name))
            consumed = end
        return AnnotatedText(output + text[consumed:], spans)

    return [substitute_names(*annotated) for annotated in texts]


def _count_names(texts: Sequence[AnnotatedText]) -> Counter[str]:
    return Counter(text[n.start : n.end].lower() for text, names in texts for n in names)


def _build_examples(
    tagger: Tagger, annotated: AnnotatedText, counts: Counter[str], probable_names: Collection[str]
) -> list[TokenExample]:
    """Return the chunks that have a mention, weighted by 1 / sqrt of its name's count."""
    text, names = annotated
    type_to_index = {name: index for index, name in enumerate(tagger.config.types)}
    types = np.full(len(text), -1)
    begins, weights = np.zeros(len(text), np.bool_), np.ones(len(text), np.float32)
    for word in WORD.finditer(text):
        weights[word.start()] = word[0] not in probable_names
    for start, end, type_name in names:
        types[start:end], begins[start] = type_to_index[type_name], True
        weights[start:end] = counts[text[start:end].lower()] ** -0.5
    return [
        TokenExample(chunk, types[chunk.starts], begins[chunk.starts], weights[chunk.starts])
        for chunk in split_chunks(tagger.tokenizer, text)
        if (types[chunk.starts] >= 0).any()
    ]


def _reweight_examples(examples: list[TokenExample]) -> None:
    """Normalise the name weights in place, and down-weight unlabelled capitalised tokens."""
    in_name = np.concatenate([example.types >= 0 for example in examples])
    capitals = [np.isin(example.chunk.cases, (TITLE, UPPER, MIXED)) for example in examples]
    has_capital = np.concatenate(capitals)
    labelled_fraction = in_name[has_capital].mean() if has_capital.any() else 0
    capitalised = has_capital[in_name].mean()
    capital_weight = max(1 - capitalised * (1 - labelled_fraction**2), MIN_CAPITAL_WEIGHT)
    mean_weight = np.concatenate([example.weights for example in examples])[in_name].mean()
    for example, capital in zip(examples, capitals, strict=True):
        name_mask = example.types >= 0
        example.weights[name_mask] *= NAME_WEIGHT / mean_weight
        example.weights[capital & ~name_mask] *= capital_weight


def _build_batches(examples: list[TokenExample], rng: random.Random) -> list[list[TokenExample]]:
    batches: list[list[TokenExample]] = []
    for _ in range(MAX_EPOCHS):
        # Sorting by length minimises padding.
        epoch: list[list[TokenExample]] = [[]]
        for example in sorted(examples, key=lambda x: len(x.types) * rng.uniform(1, 1.1)):
            if epoch[-1] and (len(epoch[-1]) + 0.5) * len(example.types) > BATCH_TOKENS:
                epoch.append([])
            epoch[-1].append(example)
        batches += rng.sample(epoch, len(epoch))
    return batches[: MAX_TOKENS // BATCH_TOKENS]


def _mask_tokens(example: TokenExample, mask_id: int) -> Chunk:
    rates = np.where(example.types >= 0, NAME_MASK_RATE, CONTEXT_MASK_RATE)
    is_masked = torch.rand(len(rates)).numpy() < rates
    return example.chunk._replace(token_ids=np.where(is_masked, mask_id, example.chunk.token_ids))
