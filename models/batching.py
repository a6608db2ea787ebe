"""Inference batches whose shape depends only on the length of their rows.

In 16 bits, the kernel that a shape selects changes the rounding enough to move a score. With fixed
shapes, a row's output is invariant to the other rows, so an update equals a rebuild.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable

import torch
from torch import Tensor

# By device type. A CUDA card with less than LARGE_CARD_BYTES gets half of the default.
TOKEN_BUDGETS = {"cpu": 640, "mps": 2048}
DEFAULT_TOKEN_BUDGET = 8192
LARGE_CARD_BYTES = 20 * 2**30


def get_token_budget(device: torch.device) -> int:
    """Return the number of tokens, with padding, in one pass through a transformer."""
    if device.type == "cuda":
        is_large = torch.cuda.get_device_properties(device).total_memory >= LARGE_CARD_BYTES
        return DEFAULT_TOKEN_BUDGET if is_large else DEFAULT_TOKEN_BUDGET // 2
    return TOKEN_BUDGETS.get(device.type, DEFAULT_TOKEN_BUDGET)


def round_up_length(length: int, step: int) -> int:
    return -(-length // step) * step


def group_indexes[Key](keys: Iterable[Key]) -> dict[Key, list[int]]:
    groups: dict[Key, list[int]] = defaultdict(list)
    for index, key in enumerate(keys):
        groups[key].append(index)
    return groups


def apply_in_fixed_batches(
    function: Callable[..., Tensor], token_budget: int, attention_mask: Tensor, *inputs: Tensor
) -> Tensor:
    """Return `function(attention_mask, *inputs)`, computed in batches of `token_budget` tokens."""
    row_count, width = attention_mask.shape
    # transformers selects another GPU kernel for a batch without padding, so one row is reserved.
    reserved_count = int(attention_mask.device.type != "cpu")
    batch_size = max(token_budget // width, 1 + reserved_count)
    outputs = []
    for start in range(0, row_count, step := batch_size - reserved_count):
        count = min(step, row_count - start)
        mask, *others = (
            torch.cat([rows[start : start + count], rows.new_zeros(batch_size - count, *shape)])
            for rows in (attention_mask, *inputs)
            for shape in [rows.shape[1:]]
        )
        mask[:, 0].fill_(True)  # Attention needs one key, even in a row that is all padding.
        outputs.append(function(mask, *others)[:count])
    return torch.cat(outputs)
