"""DeBERTa's disentangled attention (He et al. 2021), with no gather and no host synchronisation."""

from types import MethodType
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

MASKED_LOGIT = -1e4  # Representable in fp16.
MIN_DISTANCE_RANGE = 512
UNFUSED_DEVICE_TYPES = ("cpu", "mps")  # Their fused attention has no gradient for a bias.


def patch_deberta_attention(network: nn.Module) -> None:
    """The output stays the same. A `network` that is no DeBERTa-v3 is left unchanged.

    A trace of the patched network accepts no longer input than the one it was traced with.
    """
    module: Any
    for module in network.modules():
        if hasattr(module, "get_rel_pos") and _has_shared_position_projections(module):
            module.register_buffer("distance_buckets", list_distance_buckets(module), False)
            module.get_rel_pos = MethodType(_embed_distances, module)
            module.get_attention_mask = _compute_mask_logits
            for layer in module.layer:
                layer.attention.self.forward = MethodType(_compute_attention, layer.attention.self)


def list_distance_buckets(encoder: Any) -> Tensor:
    """Return the row of `rel_embeddings` for each distance from -n to n. Distance 0 is central."""
    length = max(encoder.max_relative_positions, MIN_DISTANCE_RANGE) + 1
    weight = encoder.rel_embeddings.weight
    buckets = type(encoder).get_rel_pos(encoder, torch.zeros(1, length, 1))[0]
    buckets = torch.cat([buckets[0, 1:].flip(0), buckets[:, 0]]) + len(weight) // 2
    rows: Tensor = buckets.clamp(0, len(weight) - 1).to(weight.device)
    return rows


def skew_logits(logits: Tensor, length: int) -> Tensor:
    """Return a view `[:, i, j] = logits[:, i, length + j - i]` (Huang et al. 2018).

    `logits` reshapes to [matrices, length, 2 * length].
    """
    flat = logits.reshape(-1, 2 * length * length)[:, length:]
    return flat.reshape(-1, length, 2 * length - 1)[:, :, :length]


def _has_shared_position_projections(encoder: Any) -> bool:
    attention = encoder.layer[0].attention.self
    is_shared = hasattr(attention, "pos_ebd_size") and attention.share_att_key
    return is_shared and set(attention.pos_att_type) == {"c2p", "p2c"}


def _embed_distances(encoder: Any, states: Tensor, *_: Any) -> tuple[Tensor, Tensor]:
    """Return the embeddings of `2 * length` distances: descending, and ascending."""
    center, length = len(encoder.distance_buckets) // 2, int(states.size(1))
    buckets = encoder.distance_buckets[center - length : center + length + 1]
    embeddings = encoder.get_rel_embedding().index_select(0, buckets)
    return embeddings[1:].flip(0), embeddings[:-1]


def _compute_mask_logits(attention_mask: Tensor) -> Tensor:
    return (1 - attention_mask[:, None, :].float()) * MASKED_LOGIT


def _compute_attention(
    layer: Any,
    states: Tensor,
    mask_logits: Tensor,
    *_: Any,
    relative_pos: tuple[Tensor, Tensor],
    **__: Any,
) -> tuple[Tensor, None]:
    """A logit is the sum of a content term, a query-position term and a key-position term."""
    head_count, head_size = layer.num_attention_heads, layer.attention_head_size
    length, scale = states.size(1), (3 * head_size) ** -0.5
    uses_fused_kernel = states.device.type not in UNFUSED_DEVICE_TYPES

    def split_heads(vectors: Tensor) -> Tensor:
        by_head = vectors.reshape(-1, head_count, head_size).transpose(0, 1)
        return by_head if uses_fused_kernel else by_head.contiguous()

    def split_rows(values: Tensor) -> Tensor:
        return values.reshape(head_count, states.size(0), length, -1)

    def compute_position_logits(tokens: Tensor, project: nn.Module, embeddings: Tensor) -> Tensor:
        positions = split_heads(project(layer.pos_dropout(embeddings)) * scale)
        center = len(embeddings) // 2  # In a trace, this is constant and `length` is not.
        logits = tokens @ positions[:, center - length : center + length].transpose(1, 2)
        return split_rows(skew_logits(logits, length))

    projections = (layer.query_proj, layer.key_proj, layer.value_proj)
    queries, keys, values = (split_heads(project(states)) for project in projections)
    by_query = compute_position_logits(queries, layer.key_proj, relative_pos[0])
    by_key = compute_position_logits(keys, layer.query_proj, relative_pos[1])
    logits = by_query + by_key.transpose(2, 3)
    logits += mask_logits.to(logits.dtype)
    queries, keys, values = map(split_rows, (queries, keys, values))
    if uses_fused_kernel:
        context = scaled_dot_product_attention(
            queries.transpose(0, 1),
            keys.transpose(0, 1),
            values.transpose(0, 1),
            logits.transpose(0, 1),
            dropout_p=layer.dropout.p * layer.training,
            scale=scale,
        ).transpose(1, 2)
    else:
        logits += (queries * scale) @ keys.transpose(2, 3)
        context = (layer.dropout(logits.softmax(3)) @ values).permute(1, 2, 0, 3)
    return context.flatten(2), None
