"""An encoder's speed on this machine, from timing one layer of its size. No weights are loaded."""

import time

import torch
from torch import nn

from factmill.models.batching import get_token_budget
from factmill.models.checkpoints import use_hub_cache_fallback
from factmill.models.device import enter_autocast
from factmill.models.extractor.pretrained import load_truncated_config
from factmill.models.extractor.tokens import MAX_WIDTH

# Relative positions, padding, the head and the optimiser, as a multiple of the layers' own time.
OVERHEAD = 1.7
REPEAT_COUNT = 3


def measure_token_seconds(name: str, n_layers: int, device: torch.device) -> tuple[float, float]:
    """Return the times for training and for scoring."""
    with use_hub_cache_fallback(name):
        config = load_truncated_config(name, n_layers)
    size = config.hidden_size
    inner_size = getattr(config, "intermediate_size", 4 * size)
    with torch.random.fork_rng(devices=[]):
        layer = nn.TransformerEncoderLayer(
            size, config.num_attention_heads, inner_size, 0, "gelu", batch_first=True
        ).to(device)
        states = torch.randn(get_token_budget(device) // MAX_WIDTH, MAX_WIDTH, size).to(device)
    times = []
    for _ in range(REPEAT_COUNT):
        start = time.perf_counter()
        with enter_autocast(device):
            total = layer(states).sum()
        total.item()  # Waits for a GPU.
        forward = time.perf_counter() - start
        total.backward()
        total.item()
        times.append((forward, time.perf_counter() - start - forward))
    forward, backward = map(min, zip(*times, strict=True))
    scale = OVERHEAD * config.num_hidden_layers / (len(states) * MAX_WIDTH)
    return scale * (forward + backward / 2), scale * forward  # Half of the layers learn.
