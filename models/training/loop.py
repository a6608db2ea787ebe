"""The shared training loop. A step depends only on the seed and its index, so it can resume."""

import logging
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from factmill.atomic import replace_atomically
from factmill.models import device as devices
from factmill.progress import create_progress_bar

logger = logging.getLogger(__name__)

WARMUP_FRACTION = 0.1
CHECKPOINT_SECONDS = 30
RELEASE_STEPS = 50
# Small gradients vanish in fp16, so the loss is scaled by the first that does not overflow.
# Unlike torch's GradScaler, this keeps no state between steps.
FP16_SCALES = [4096, 64, 1]


@dataclass(frozen=True)
class TrainingSpec[B]:
    """With `compute_metric`, training stops early by `patience` and keeps the best epoch."""

    epochs: Sequence[Sequence[B]]
    loss: Callable[[Any], Tensor]  # Of what `collate` returns.
    optimisers: Sequence[torch.optim.Optimizer]
    seed: int
    # On a GPU this runs one step ahead, in a thread, so it must draw no random numbers.
    collate: Callable[[B], Any] = lambda batch: batch
    rate: Callable[[int, int], float] = lambda step, total: 1.0  # Scales the learning rates.
    dropout: bool = True
    max_norm: float = 5.0
    compute_metric: Callable[[], float] | None = None
    patience: int = 0
    # Splits a batch into at most `n_parts`, whose losses sum to its own, after an OOM error.
    divide: Callable[[B, int], Sequence[B]] = lambda batch, n_parts: [batch]


def fit_network[B](
    model: nn.Module,
    spec: TrainingSpec[B],
    *,
    checkpoint: Path | None,
    title: str = "Training the network",
) -> float | None:
    """Train, from the checkpoint if there is one. Returns the best validation metric."""
    steps = [batch for epoch in spec.epochs for batch in epoch]
    epoch_ends = set(accumulate(map(len, spec.epochs)))
    weights = {name: p for name, p in model.named_parameters() if p.requires_grad}
    base_rates = [group["lr"] for optimiser in spec.optimisers for group in optimiser.param_groups]
    state: dict[str, Any] = {"done": 0, "best": None, "best_weights": {}, "worse": 0}
    if checkpoint and checkpoint.exists():
        state = _load_checkpoint(model, spec.optimisers, checkpoint)
    groups = [group for optimiser in spec.optimisers for group in optimiser.param_groups]
    device, saved_time = next(model.parameters()).device, time.monotonic()
    bar = create_progress_bar(title, len(steps), "steps", done=state["done"])
    prefetched = _prefetch_inputs(spec, steps[state["done"] :], device)
    with bar, closing(prefetched), torch.random.fork_rng(devices=[]):
        model.train(spec.dropout)
        for step in range(state["done"], len(steps)):
            devices.set_seed(device, spec.seed * 1_000_003 + step)
            for group, base_rate in zip(groups, base_rates, strict=True):
                group["lr"] = base_rate * spec.rate(step, len(steps))
            take_step(model, spec, steps[step], next(prefetched, None))
            state["done"] += 1
            bar.update()
            if state["done"] % RELEASE_STEPS == 0:
                devices.release_memory()
            if spec.compute_metric and state["done"] in epoch_ends:
                model.eval()
                _record_validation(state, spec.compute_metric(), weights)
                model.train(spec.dropout)
                if state["worse"] > spec.patience:
                    break
            if checkpoint and time.monotonic() - saved_time > CHECKPOINT_SECONDS:
                optimisers = [optimiser.state_dict() for optimiser in spec.optimisers]
                with replace_atomically(checkpoint) as path, path.open("wb") as file:
                    torch.save(state | {"weights": weights, "optimisers": optimisers}, file)
                saved_time = time.monotonic()
    model.eval().load_state_dict(state["best_weights"], strict=False)
    best: float | None = state["best"]
    return best


def _prefetch_inputs[B](
    spec: TrainingSpec[B], batches: Sequence[B], device: torch.device
) -> Generator[Any, None, None]:
    """Collate each of `batches` during the previous step. On a CPU, yield nothing."""
    if device.type == "cpu" or not batches:
        return
    with ThreadPoolExecutor(1) as pool:
        inputs = spec.collate(batches[0])
        for batch in batches[1:]:
            future = pool.submit(spec.collate, batch)
            yield inputs
            inputs = future.result()
        yield inputs


def take_step[B](model: nn.Module, spec: TrainingSpec[B], batch: B, inputs: Any = None) -> None:
    """`inputs` is `spec.collate(batch)`, if that was computed already."""
    is_fp16 = devices.get_precision(next(model.parameters()).device) == torch.float16
    for scale in FP16_SCALES if is_fp16 else [1]:
        _accumulate_gradients(model, spec, batch, inputs, scale)
        gradients = [p.grad for p in model.parameters() if p.grad is not None]
        norm = nn.utils.get_total_norm(gradients)
        if not is_fp16 or norm.isfinite():
            torch._foreach_mul_(gradients, (spec.max_norm / (norm + 1e-6)).clamp(max=1 / scale))
            for optimiser in spec.optimisers:
                optimiser.step()
            break
        model.zero_grad()
    model.zero_grad()


def _accumulate_gradients[B](
    model: nn.Module, spec: TrainingSpec[B], batch: B, inputs: Any, scale: float
) -> None:
    parts: Sequence[B] = [batch]
    while True:
        try:
            for part in parts:
                (scale * spec.loss(spec.collate(part) if inputs is None else inputs)).backward()
            return
        except torch.OutOfMemoryError:
            if len(split_parts := spec.divide(batch, 2 * len(parts))) == len(parts):
                raise
            parts, inputs = split_parts, None
        model.zero_grad()


def _record_validation(
    state: dict[str, Any], metric: float, weights: dict[str, nn.Parameter]
) -> None:
    """Update the early-stopping `state`. On a tie the later epoch wins, for its margins."""
    is_first = state["best"] is None
    state["worse"] = 0 if is_first or metric > state["best"] else state["worse"] + 1
    if is_first or metric >= state["best"]:
        best_weights = {name: weight.detach().clone() for name, weight in weights.items()}
        state.update(best=metric, best_weights=best_weights)


def _load_checkpoint(
    model: nn.Module, optimisers: Sequence[torch.optim.Optimizer], path: Path
) -> dict[str, Any]:
    state: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
    model.load_state_dict(state.pop("weights"), strict=False)
    for optimiser, saved in zip(optimisers, state.pop("optimisers"), strict=True):
        optimiser.load_state_dict(saved)
    logger.info("Training resumes from its checkpoint at step %d.", state["done"])
    return state


def compute_warmup_decay_rate(step: int, total: int) -> float:
    return min((step + 1) / (WARMUP_FRACTION * total), 1) * (1 - step / total)
