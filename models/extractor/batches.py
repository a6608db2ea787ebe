"""Tokenised passages as padded tensors, with the mention pairs to classify."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from factmill.models.device import copy_to_device
from factmill.models.extractor.inputs import Passage, encode_multi_hot
from factmill.models.extractor.tokens import Tokens


@dataclass
class Batch:
    """B passages, T tokens, M mentions, P mention pairs a passage; N pairs in all; R relations."""

    width: int  # T is a whole number of chunks of this width.
    token_ids: Tensor  # [B, T]
    attention_mask: Tensor  # [B, T]: not padding
    mention_mask: Tensor  # [B, M, T]: 1 where the mention covers the token
    starts: Tensor  # [B, M]
    sentences: Tensor  # [B, M]
    entities: Tensor  # [B, M]: -1 pads
    types: Tensor  # [B, M, types]
    heads: Tensor  # [B, P]: mentions
    tails: Tensor  # [B, P]
    pair_indexes: Tensor  # [B, P]: the pair of each mention pair; N pads
    pairs: Tensor  # [N, 3]: passage, head entity, tail entity
    type_mask: Tensor  # [N, R]: the relations that the pair's types admit
    labels: Tensor  # [N, R]
    verified_mask: Tensor  # [N, R]: it has a verdict
    soft_labels: Tensor  # [N, R]: -1 where the teacher was not asked
    is_listed: Tensor  # [N]: the KB lists both entities
    bag_sizes: Tensor  # [N]

    def to(self, device: torch.device) -> Self:
        tensors: dict[str, Any] = {
            name: copy_to_device(value, device)
            for name, value in vars(self).items()
            if isinstance(value, Tensor)
        }
        return replace(self, **tensors)


def collate_batch(items: Sequence[Tokens], n_relations: int, width: int = 0) -> Batch:
    """A passage with examples gives those pairs; one without gives every pair whose types fit.
    Chunks are padded to the longest, or to `width`."""
    width = max(width, *(item.max_length for item in items))
    length = width * max(len(item.chunks) for item in items)
    token_ids = np.zeros((len(items), length), np.int64)
    attention_mask = np.zeros((len(items), length), np.bool_)
    columns: dict[str, list[NDArray[Any]]] = defaultdict(list)
    n_pairs = 0
    for row, item in enumerate(items):
        for position, chunk in zip(range(0, length, width), item.chunks, strict=False):
            token_ids[row, position : position + len(chunk)] = chunk
            attention_mask[row, position : position + len(chunk)] = True
        passage = item.passage
        first, last = (item.spans[..., 0] * width + item.spans[..., 1]).T
        _, _, entities, sentences = map(np.array, zip(*passage.mentions, strict=True))
        pairs, type_mask, labels, verified_mask, bag_sizes = _list_pairs(passage, n_relations)
        index = np.full((len(passage.entities),) * 2, -1)
        index[pairs[:, 0], pairs[:, 1]] = np.arange(len(pairs)) + n_pairs
        index = index[entities][:, entities]
        heads, tails = np.nonzero(index >= 0)
        n_pairs += len(pairs)
        type_count = max(len(entity.types) for entity in passage.entities)
        types = np.zeros((len(passage.entities), 1 + type_count), np.int64)
        for type_ids, entity in zip(types, passage.entities, strict=True):
            type_ids[: 1 + len(entity.types)] = [1, *(type_id + 2 for type_id in entity.types)]
        arrays = {
            "starts": first,
            "ends": last + 1,
            "sentences": sentences,
            "entities": entities,
            "types": types[entities],
            "heads": heads,
            "tails": tails,
            "pair_indexes": index[heads, tails],
            "pairs": np.column_stack([np.full(len(pairs), row), pairs]),
            "type_mask": type_mask,
            "labels": labels,
            "verified_mask": verified_mask,
            "soft_labels": _collect_soft_labels(passage, labels.shape),
            "is_listed": ~np.array([e.is_new for e in passage.entities])[pairs].any(1),
            "bag_sizes": bag_sizes,
        }
        for name, array in arrays.items():
            columns[name].append(array)
    positions = np.arange(length, dtype=np.int32)
    starts, ends = (
        _stack_padded_arrays(columns[name]).numpy()[..., None].astype(np.int32)
        for name in ("starts", "ends")
    )
    mention_mask = (positions >= starts) & (positions < ends) & attention_mask[:, None, :]
    padded = ("starts", "sentences", "types", "heads", "tails")
    per_pair = ("pairs", "type_mask", "labels", "verified_mask", "soft_labels", "is_listed")
    return Batch(
        width=width,
        token_ids=torch.from_numpy(token_ids),
        attention_mask=torch.from_numpy(attention_mask),
        mention_mask=torch.from_numpy(mention_mask.astype(np.float32)),
        entities=_stack_padded_arrays(columns["entities"], -1),
        pair_indexes=_stack_padded_arrays(columns["pair_indexes"], n_pairs),
        **{name: _stack_padded_arrays(columns[name]) for name in padded},
        **{name: torch.from_numpy(np.concatenate(columns[name])) for name in per_pair},
        bag_sizes=torch.from_numpy(np.concatenate(columns["bag_sizes"])),
    )


def _list_pairs(passage: Passage, n_relations: int) -> tuple[NDArray[Any], ...]:
    head_relations = encode_multi_hot(
        [entity.head_relations for entity in passage.entities], n_relations
    )
    tail_relations = encode_multi_hot(
        [entity.tail_relations for entity in passage.entities], n_relations
    )
    if passage.examples:
        pairs = np.array([example[:2] for example in passage.examples])
        labels = encode_multi_hot([example.labels for example in passage.examples], n_relations)
        verified_mask = encode_multi_hot(
            [list(example.verified) for example in passage.examples], n_relations
        )
        bag_sizes = np.array([example.bag_size for example in passage.examples])
    else:
        pairs = np.argwhere(
            head_relations @ tail_relations.T & ~np.eye(len(head_relations), dtype=np.bool_)
        )
        labels = verified_mask = np.zeros((len(pairs), n_relations), np.bool_)
        bag_sizes = np.ones(len(pairs), np.int64)
    type_mask = head_relations[pairs[:, 0]] & tail_relations[pairs[:, 1]]
    return pairs, type_mask, labels, verified_mask, bag_sizes


def _collect_soft_labels(passage: Passage, shape: tuple[int, ...]) -> NDArray[np.float32]:
    matrix = np.full(shape, -1, np.float32)
    for row, example in enumerate(passage.examples):
        if example.soft_labels:
            matrix[row, list(example.soft_labels)] = list(example.soft_labels.values())
    return matrix


def _stack_padded_arrays(arrays: Sequence[NDArray[Any]], fill: int = 0) -> Tensor:
    shape = map(max, zip(*(array.shape for array in arrays), strict=True))
    stacked = np.full((len(arrays), *shape), fill, arrays[0].dtype)
    for row, array in enumerate(arrays):
        stacked[row][tuple(map(slice, array.shape))] = array
    return torch.from_numpy(stacked)
