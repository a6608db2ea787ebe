"""Text scores for every candidate pair of some passages."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import batched, permutations
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from factmill.models.batching import get_token_budget, group_indexes
from factmill.models.extractor.batches import collate_batch
from factmill.models.extractor.encoder import Encoder
from factmill.models.extractor.inputs import MIN_LOGIT, Passage
from factmill.models.extractor.reader import Reader
from factmill.models.extractor.tokens import Tokens
from factmill.models.pooling import compute_segment_argmax

# In choosing the mentions to show, each of the first two sentence breaks between them costs this
# many logits: a person would rather read one sentence.
GAP_COST = 2.0
GPU_PASSES_PER_BATCH = 4  # On a GPU, the head reads this many of the encoder's passes at once.

Item = tuple[int, Tokens]  # With its position among the passages.


class TextScores(NamedTuple):
    """One row per passage and triple. The mentions are the pair with the highest evidence logit."""

    passage: NDArray[np.int64]  # Its position among those given.
    head_mention: NDArray[np.int64]
    tail_mention: NDArray[np.int64]
    relation: NDArray[np.int64]
    logit: NDArray[np.float32]


def score_passages(reader: Reader, passages: Sequence[Passage]) -> TextScores:
    """Scores are invariant to the other passages, so an update equals a rebuild."""
    device, tokenizer = reader.device, reader.tokenizer
    items = [item for item in enumerate(tokenizer(passages)) if _has_candidates(item[1].passage)]
    shapes = ((len(t.chunks), tokenizer.choose_width(t.max_length, device)) for _, t in items)
    token_budget = get_token_budget(device) * (1 if device.type == "cpu" else GPU_PASSES_PER_BATCH)
    batches = [
        ([items[index] for index in batch], width)
        for (chunk_count, width), indexes in group_indexes(shapes).items()
        for batch in batched(indexes, max(token_budget // (chunk_count * width), 1))
    ]
    with open_batch_mapper(reader.encoder) as map_batches:
        return _concatenate_scores(
            map_batches(lambda batch: _score_with_oom_retry(reader, *batch), batches)
        )


@contextmanager
def open_batch_mapper(encoder: Encoder) -> Iterator[Callable[..., Iterator[Any]]]:
    """In 8 bits, each of torch's threads takes batches of its own."""
    if not encoder.int8:
        yield map
        return
    n_threads = torch.get_num_threads()
    pool = ThreadPoolExecutor(n_threads, initializer=torch.set_num_threads, initargs=(1,))
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(n_threads)


def _concatenate_scores(parts: Iterable[TextScores]) -> TextScores:
    none = np.zeros(0, np.int64)
    empty = TextScores(none, none, none, none, np.zeros(0, np.float32))
    return TextScores(*map(np.concatenate, zip(empty, *parts, strict=True)))


def _score_with_oom_retry(reader: Reader, items: list[Item], width: int) -> TextScores:
    try:
        return _score_batch(reader, items, width)
    except torch.OutOfMemoryError:
        if not (middle := len(items) // 2):
            raise
    return _concatenate_scores(
        _score_with_oom_retry(reader, half, width) for half in (items[:middle], items[middle:])
    )


def _has_candidates(passage: Passage) -> bool:
    pairs = permutations(passage.entities, 2)
    return any(not set(head.head_relations).isdisjoint(tail.tail_relations) for head, tail in pairs)


@torch.inference_mode()
def _score_batch(reader: Reader, items: list[Item], width: int) -> TextScores:
    batch = collate_batch([item for _, item in items], reader.n_relations, width).to(reader.device)
    logits, mention_logits = reader(batch, fixed_shape=True)
    gaps = batch.sentences.gather(1, batch.heads) - batch.sentences.gather(1, batch.tails)
    evidence_logits = mention_logits - GAP_COST * gaps.abs().clamp(max=2).reshape(-1, 1)
    best = compute_segment_argmax(evidence_logits, batch.pair_indexes.flatten(), len(logits) + 1)
    pair, relation = (batch.type_mask & (logits > MIN_LOGIT)).nonzero().T
    best = best[pair, relation]
    columns = [batch.pairs[pair, 0], batch.heads.take(best), batch.tails.take(best), relation]
    rows, heads, tails, relations = torch.stack(columns).cpu().numpy()
    indexes = np.array([index for index, _ in items])[rows]
    return TextScores(indexes, heads, tails, relations, logits[pair, relation].cpu().numpy())
