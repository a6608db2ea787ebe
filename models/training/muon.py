"""Muon (Jordan et al. 2024): momentum with approximately orthogonalised updates."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

MOMENTUM = 0.95
NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.7750, 2.0315)
ITERATIONS = 5
BLOCK_ROWS = 128  # Rows that are orthogonalised together. The cost grows with this size.


class Muon(torch.optim.Optimizer):
    """Computes in fp32. `torch.optim.Muon` uses bf16, which is slow without hardware support."""

    def __init__(self, matrices: Iterable[Tensor], lr: float) -> None:
        super().__init__(matrices, {"lr": lr})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            momentum.lerp_(matrix.grad, 1 - MOMENTUM)
            update = matrix.grad.lerp(momentum, MOMENTUM)
            # Zero rows complete the last block, and change no other row.
            block_size = min(BLOCK_ROWS, len(matrix))
            padded = pad(update, (0, 0, 0, -len(matrix) % block_size))
            blocks = padded.unflatten(0, (-1, block_size))
            direction = _orthogonalise_blocks(blocks).flatten(0, 1)[: len(matrix)]
            # At this scale, a step is about as long as Adam's (Liu et al. 2025).
            matrix.add_(direction, alpha=-0.2 * group["lr"] * max(matrix.shape) ** 0.5)


def _orthogonalise_blocks(blocks: Tensor) -> Tensor:
    """Run Newton-Schulz iteration on the smaller Gram matrix of `blocks`. This needs fp32."""
    x: Tensor = blocks / blocks.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)
    a, b, c = NEWTON_SCHULZ_COEFFICIENTS
    gram = x @ x.mT
    all_steps = identity = torch.eye(blocks.size(1), device=x.device)
    for _ in range(ITERATIONS):
        step = torch.baddbmm(gram, gram, gram, beta=b, alpha=c).add_(identity, alpha=a)
        all_steps, gram = step @ all_steps, step @ gram @ step
    return all_steps @ x
