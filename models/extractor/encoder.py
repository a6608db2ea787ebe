"""The encoder: a pretrained transformer with entity type embeddings added to the mentions."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from factmill.errors import InputError
from factmill.models import device as devices
from factmill.models.batching import apply_in_fixed_batches, get_token_budget
from factmill.models.deberta import patch_deberta_attention
from factmill.models.extractor.batches import Batch
from factmill.models.extractor.int8 import ENCODER_FILE, Int8Encoder
from factmill.models.extractor.tokens import MAX_WIDTH
from factmill.models.quantising import export_int8

INT8_TOLERANCE = 0.15  # The L1 error of the probabilities, relative to their sum.
TYPE_EMBEDDING_SCALE = 8  # They start small, so this raises their effective learning rate.


class Encoder(nn.Module):
    """Only the upper half of the layers learns, and type embeddings are added to that half's input.

    The transformer is a checkpoint's, or for scoring on a CPU its 8-bit copy.
    """

    def __init__(self, transformer: Any, n_types: int) -> None:
        super().__init__()
        self.transformer = transformer
        self.int8 = transformer if isinstance(transformer, Int8Encoder) else None
        if not self.int8:
            layers = _find_layers(transformer.requires_grad_(False))
            layers[len(layers) // 2 :].requires_grad_()
            layers[len(layers) // 2].register_forward_pre_hook(self._add_type_embeddings)
            patch_deberta_attention(transformer)
        # Row 0 is padding. Row 1 is added to every mention, so untyped entities are tagged too.
        self.types = nn.Embedding(n_types + 2, transformer.config.hidden_size, padding_idx=0)
        with torch.no_grad():
            self.types.weight *= 0.03
        self._type_embeddings = torch.zeros(())

    @property
    def positions(self) -> int:
        return int(self.transformer.config.max_position_embeddings)

    def move_to_device(self, device: torch.device, *, training: bool) -> None:
        """Also select the fastest dtype and attention kernel for `device`."""
        self.to(device)
        if self.int8 or (precision := devices.get_precision(device)) == torch.float32:
            return
        if not training:
            self.transformer.to(precision)
        elif device.type == "cpu":
            # The CPU's fused attention has a slow backward pass in bf16.
            self.transformer.set_attn_implementation("eager")

    def store_int8_copy(self, directory: Path, compute_probabilities: Callable[[], Tensor]) -> None:
        """Export an 8-bit copy, and keep it if it changes `compute_probabilities()` by at most
        INT8_TOLERANCE. The encoder is on the CPU, and stays in floating point."""
        expected = compute_probabilities()
        self.transformer.set_attn_implementation("eager")
        token_ids = torch.full((1, min(MAX_WIDTH, self.positions)), 4)
        # These names are the inputs of stored ONNX files.
        sample = {"chunks": token_ids, "marks": self.types(torch.zeros_like(token_ids)).detach()}

        def is_accurate() -> bool:
            self.int8 = Int8Encoder(directory)
            error = (compute_probabilities() - expected).abs().sum()
            self.int8 = None
            return bool(error <= INT8_TOLERANCE * expected.sum())

        path, operators = directory / ENCODER_FILE, ["MatMul", "Gather"]
        export_int8(_UnpaddedEncoder(self), sample, path, operators, is_accurate)

    def forward(self, batch: Batch, *, fixed_shape: bool = False) -> Tensor:
        """One vector for each token of each passage: [passages, tokens, hidden]."""
        counts = (batch.types > 0).sum(-1, keepdim=True).clamp(min=1)
        mention_types = TYPE_EMBEDDING_SCALE * self.types(batch.types).sum(-2) / counts.sqrt()
        token_mentions = batch.mention_mask.transpose(1, 2)
        type_embeddings = (
            token_mentions @ mention_types / token_mentions.sum(-1, keepdim=True).clamp(min=1)
        )
        # A passage longer than the encoder's positions was laid out as several chunks.
        type_embeddings = type_embeddings.flatten(0, 1).unflatten(0, (-1, batch.width))
        chunks = batch.token_ids.reshape(-1, batch.width)
        attention_mask = batch.attention_mask.reshape(-1, batch.width).clone()
        attention_mask[:, 0].fill_(True)  # Attention needs one key, even in a padding chunk.
        states = self.encode_chunks(
            chunks, type_embeddings, attention_mask, fixed_shape=fixed_shape
        )
        return states.reshape(*batch.token_ids.shape, -1)

    def encode_chunks(
        self,
        chunks: Tensor,
        type_embeddings: Tensor,
        attention_mask: Tensor,
        *,
        fixed_shape: bool = False,
    ) -> Tensor:
        """With `fixed_shape`, a chunk's states are invariant to the other chunks in 16 bits too."""
        if self.int8:
            return self.int8(chunks, type_embeddings, attention_mask)

        def transform(mask: Tensor, *inputs: Tensor) -> Tensor:
            with devices.enter_autocast(mask.device):
                return self.apply_layers(inputs[0], inputs[1], mask).float()

        if not fixed_shape:
            return transform(attention_mask, chunks, type_embeddings)
        token_budget = get_token_budget(chunks.device)
        return apply_in_fixed_batches(
            transform, token_budget, attention_mask, chunks, type_embeddings
        )

    def apply_layers(
        self, chunks: Tensor, type_embeddings: Tensor, attention_mask: Tensor | None
    ) -> Tensor:
        self._type_embeddings = type_embeddings
        output = self.transformer(input_ids=chunks, attention_mask=attention_mask)
        states: Tensor = output.last_hidden_state
        return states

    def _add_type_embeddings(self, layer: nn.Module, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
        return inputs[0] + self._type_embeddings.to(inputs[0].dtype), *inputs[1:]


class _UnpaddedEncoder(nn.Module):
    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, chunks: Tensor, type_embeddings: Tensor) -> Tensor:
        return self.encoder.apply_layers(chunks, type_embeddings, None)


def _find_layers(transformer: nn.Module) -> nn.ModuleList:
    depth = getattr(transformer.config, "num_hidden_layers", None)
    for module in transformer.modules():
        if isinstance(module, nn.ModuleList) and len(module) == depth:
            return module
    raise InputError(
        "model.encoder must be a stack of separate layers, as BERT, RoBERTa and MPNet are."
    )
