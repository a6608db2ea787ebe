"""The head: a logit for each relation and each pair of mentions, from one encoding."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, layer_norm

from factmill.models.extractor.batches import Batch

SIZE = 256
KEY_SIZE = 64
BUCKETS = 41


def bucket_distances(distance: Tensor) -> Tensor:
    """Signed distances on a logarithmic scale, as 0 to BUCKETS - 1."""
    half = BUCKETS // 2
    steps = distance.abs().add(1.01).log2().mul(2).long().clamp(max=half)
    return steps.mul(distance.sign()).add(half)


def select_rows(values: Tensor, index: Tensor) -> Tensor:
    """values[b, index[b, p]]. Unlike indexing, its gradient is summed in a fixed order."""
    rows = index + values.size(1) * torch.arange(len(values), device=index.device)[:, None]
    return values.flatten(0, 1).index_select(0, rows.flatten()).view(*index.shape, values.size(2))


class RoleProjection(nn.Module):
    """Projects a mention, as a head or as a tail, to a vector and attention logits over tokens."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.project = nn.Linear(2 * hidden, 2 * SIZE + KEY_SIZE)
        # The distance bias initially favours nearby tokens.
        self.nearness = nn.Embedding(BUCKETS, 1)
        with torch.no_grad():
            self.nearness.weight[:, 0] = -0.25 * (torch.arange(BUCKETS) - BUCKETS // 2).abs()

    def forward(self, mentions: Tensor, keys: Tensor, distances: Tensor) -> tuple[Tensor, Tensor]:
        vector, query = self.project(mentions).split([2 * SIZE, KEY_SIZE], dim=-1)
        return vector, query @ keys.mT / KEY_SIZE**0.5 + self.nearness(distances)[..., 0]


class PairHead(nn.Module):
    def __init__(self, hidden: int, n_relations: int) -> None:
        super().__init__()
        self.head, self.tail = RoleProjection(hidden), RoleProjection(hidden)
        self.tokens = nn.Linear(hidden, KEY_SIZE + SIZE)
        self.token_gap = nn.Embedding(BUCKETS, SIZE)
        self.sentence_gap = nn.Embedding(BUCKETS, SIZE)
        self.repeats = nn.Embedding(BUCKETS, 2 * hidden)
        self.output = nn.Linear(2 * SIZE, n_relations)
        for embedding in (self.token_gap, self.sentence_gap, self.repeats):
            nn.init.normal_(embedding.weight, std=0.2)

    def list_inner_matrices(self) -> list[Tensor]:
        return [self.head.project.weight, self.tail.project.weight, self.tokens.weight]

    def forward(self, states: Tensor, batch: Batch) -> Tensor:
        """[passages, mention pairs, relations]"""
        # Checkpoints differ in scale, and most of a sentence encoder's vector is shared by the
        # whole passage. Centring stops the head from fitting by collapsing the encoder.
        attention_mask = batch.attention_mask[..., None]
        states = states - (states * attention_mask).sum(1, keepdim=True) / attention_mask.sum(
            1, keepdim=True
        )
        states = layer_norm(states, states.shape[-1:])
        mentions = (
            batch.mention_mask @ states / batch.mention_mask.sum(-1, keepdim=True).clamp(min=1)
        )
        is_coreferent = (batch.entities[:, :, None] == batch.entities[:, None, :]).float()
        repeats = is_coreferent.sum(-1, keepdim=True)
        mentions = torch.cat([mentions, is_coreferent @ mentions / repeats], dim=-1)
        mentions = mentions + self.repeats(bucket_distances(repeats[..., 0].long()))

        keys, values = self.tokens(states).split([KEY_SIZE, SIZE], dim=-1)
        positions = batch.attention_mask.cumsum(1) - 1  # Padding between chunks adds no distance.
        starts = positions.gather(1, batch.starts)
        distances = bucket_distances(positions[:, None, :] - starts[:, :, None])
        as_head, head_attention_logits = self.head(mentions, keys, distances)
        as_tail, tail_attention_logits = self.tail(mentions, keys, distances)
        head_attention_logits = head_attention_logits.masked_fill(
            ~batch.attention_mask[:, None, :], -torch.inf
        )
        attention_logits = select_rows(head_attention_logits, batch.heads) + select_rows(
            tail_attention_logits, batch.tails
        )
        context = attention_logits.softmax(-1) @ values

        def bucket_offsets(offsets: Tensor) -> Tensor:
            return bucket_distances(offsets.gather(1, batch.tails) - offsets.gather(1, batch.heads))

        context = (
            context
            + self.token_gap(bucket_offsets(starts))
            + self.sentence_gap(bucket_offsets(batch.sentences))
        )
        head_term, head_factor = select_rows(as_head, batch.heads).chunk(2, dim=-1)
        tail_term, tail_factor = select_rows(as_tail, batch.tails).chunk(2, dim=-1)
        product = torch.tanh(head_factor + context) * torch.tanh(tail_factor + context)
        logits: Tensor = self.output(
            torch.cat([gelu(head_term + tail_term + context), product], dim=-1)
        )
        return logits
