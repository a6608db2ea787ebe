"""A DeBERTa-v3 sequence classifier (He et al. 2023), laid out for export in 8 bits.

It takes one unpadded input. The relative positions are projected once, the last layer computes only
the first token, and the activation outliers that 8 bits cannot hold stay in floating point.
"""

from copy import deepcopy
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.functional import gelu

OUTLIER_COUNT = 64  # Channels of each feed-forward layer that are not quantised.
# The outliers lie in the same channels for any input, so a few questions locate them.
CALIBRATION_QUESTIONS = [
    ("Ada Lovelace, who was born in London in 1815, married William King.", "Ada was married."),
    ("The firm, a unit of Norvane Inc., denied that it had sold the mill.", "Norvane owns it."),
    ('"We will not give up," the minister told reporters on Tuesday.', "Paris is in Spain."),
    ("Hepatitis developed in 3 of 12 patients (25%) after treatment.", "A drug causes fever."),
    ("It stars two actors and was directed by their father.", "She wrote the novel."),
    ("He did not play for the club; his brother did.", "He played for the club."),
]


class DebertaGraph(nn.Module):
    @torch.no_grad()
    def __init__(self, model: Any, tokenizer: Tokenizer, max_tokens: int) -> None:
        super().__init__()
        encoder, embeddings = model.deberta.encoder, model.deberta.embeddings
        self.norm, self.pooler, self.output = embeddings.LayerNorm, model.pooler, model.classifier
        # Both default checkpoints are stored in 16 bits, so this loses nothing.
        self.word_vectors = nn.Parameter(embeddings.word_embeddings.weight.half())
        self.distances = encoder.get_rel_pos(torch.zeros(1, max_tokens, 1))[0]
        self.head_count = model.config.num_attention_heads
        positions = encoder.get_rel_embedding()
        outliers = _find_outlier_channels(model, tokenizer)
        self.layers = nn.ModuleList(
            _Layer(layer, positions, channels)
            for layer, channels in zip(encoder.layer, outliers, strict=True)
        )

    def forward(self, token_ids: Tensor) -> Tensor:
        states = self.norm(self.word_vectors[token_ids[0]].float())
        length = states.size(0)
        indexes = (self.distances[:length, :length] + length).expand(self.head_count, -1, -1)
        for layer in self.layers[:-1]:
            states = layer(states, states, indexes)
        states = self.layers[-1](states[:1], states, indexes[:, :1])
        logits: Tensor = self.output(self.pooler(states[None]))
        return logits


class _Layer(nn.Module):
    def __init__(self, layer: Any, positions: Tensor, outlier_channels: Tensor) -> None:
        super().__init__()
        self.layer, attention = layer, layer.attention.self
        self.head_shape = (attention.num_attention_heads, attention.attention_head_size)
        self.scale = (3 * attention.attention_head_size) ** -0.5
        # These are [heads, distances, size], so that a range of distances is a contiguous copy.
        self.position_keys = self._split_heads(attention.key_proj(positions)).contiguous()
        self.position_queries = self._split_heads(attention.query_proj(positions)).contiguous()
        # The outlier channels are moved to the front, since a slice is faster than a gather.
        self.expansion, self.contraction = map(
            deepcopy, (layer.intermediate.dense, layer.output.dense)
        )
        channels = torch.arange(self.contraction.in_features)
        order = torch.cat([outlier_channels, channels[~torch.isin(channels, outlier_channels)]])
        self.expansion.weight.copy_(self.expansion.weight[order])
        self.expansion.bias.copy_(self.expansion.bias[order])
        self.contraction.weight.copy_(self.contraction.weight[:, order])
        self.outlier_weights = self.contraction.weight[:, :OUTLIER_COUNT].T.contiguous()
        self.inlier_mask = (channels >= OUTLIER_COUNT).float()

    def forward(self, query_states: Tensor, states: Tensor, indexes: Tensor) -> Tensor:
        """Return the next `query_states`. `indexes` is [heads, queries, keys] of distances."""
        layer, attention = self.layer, self.layer.attention.self
        length, middle = states.size(0), int(self.position_keys.shape[1]) // 2
        in_range = slice(middle - length, middle + length)
        queries = self._project_inputs(attention.query_proj, query_states)
        keys = self._project_inputs(attention.key_proj, states)
        logits = queries @ keys.transpose(1, 2)
        by_query = queries @ self.position_keys[:, in_range].transpose(1, 2)
        logits = logits + by_query.gather(2, indexes)
        by_key = keys @ self.position_queries[:, in_range].transpose(1, 2)
        logits = logits + by_key.gather(2, indexes.transpose(1, 2)).transpose(1, 2)
        context = (logits * self.scale).softmax(2) @ self._project_inputs(
            attention.value_proj, states
        )
        context = context.transpose(0, 1).flatten(1)
        output = layer.attention.output
        states = output.LayerNorm(_apply_linear(output.dense, context) + query_states)
        hidden = gelu(_apply_linear(self.expansion, states))
        # This becomes a Gemm operator, which the quantiser leaves in floating point.
        residual = torch.addmm(states, hidden[:, :OUTLIER_COUNT], self.outlier_weights)
        inliers = _apply_linear(self.contraction, hidden * self.inlier_mask)
        output_states: Tensor = layer.output.LayerNorm(inliers + residual)
        return output_states

    def _project_inputs(self, linear: nn.Linear, states: Tensor) -> Tensor:
        return self._split_heads(_apply_linear(linear, states))

    def _split_heads(self, vectors: Tensor) -> Tensor:
        return vectors.reshape(-1, *self.head_shape).transpose(0, 1)


def _apply_linear(linear: nn.Linear, rows: Tensor) -> Tensor:
    """As a MatMul operator, which the quantiser converts."""
    return rows @ linear.weight.t() + linear.bias


def _find_outlier_channels(model: Any, tokenizer: Tokenizer) -> list[Tensor]:
    """Return each layer's feed-forward channels with the largest activations."""
    layers = model.deberta.encoder.layer
    peaks: list[list[Tensor]] = [[] for _ in layers]
    hooks = [
        layer.intermediate.register_forward_hook(
            lambda _module, _inputs, output, layer_peaks=layer_peaks: layer_peaks.append(
                output[0].abs().amax(0)
            )
        )
        for layer, layer_peaks in zip(layers, peaks, strict=True)
    ]
    for question in CALIBRATION_QUESTIONS:
        model(input_ids=torch.tensor([tokenizer.encode(*question).ids]))
    for hook in hooks:
        hook.remove()
    return [torch.stack(layer_peaks).mean(0).topk(OUTLIER_COUNT).indices for layer_peaks in peaks]
