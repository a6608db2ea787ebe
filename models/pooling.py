"""Segment reductions. `groups` gives each row's segment index."""

import torch
from torch import Tensor, nn


def compute_segment_max(values: Tensor, groups: Tensor, n_groups: int) -> Tensor:
    """[rows, columns] to [groups, columns]. An empty group gives 0."""
    index = groups[:, None].expand_as(values)
    pooled = values.new_zeros(n_groups, values.size(1))
    return pooled.scatter_reduce(0, index, values, "amax", include_self=False)


def compute_segment_logmeanexp(values: Tensor, groups: Tensor, n_groups: int) -> Tensor:
    """A smooth maximum that has a gradient for every row and does not grow with the row count."""
    maximum = compute_segment_max(values.detach(), groups, n_groups)
    mean = compute_segment_mean((values - maximum[groups]).exp(), groups, n_groups)
    return maximum + mean.clamp(min=1e-30).log()


def compute_segment_argmax(values: Tensor, groups: Tensor, n_groups: int) -> Tensor:
    """The first row that holds each group's maximum."""
    is_maximum = values == compute_segment_max(values, groups, n_groups)[groups]
    rows = torch.arange(len(values), device=values.device)[:, None]
    return -compute_segment_max(torch.where(is_maximum, -rows, -len(values)), groups, n_groups)


def compute_segment_sum(values: Tensor, groups: Tensor, n_groups: int) -> Tensor:
    return values.new_zeros(n_groups, *values.shape[1:]).index_add(0, groups, values)


def compute_segment_mean(values: Tensor, groups: Tensor, n_groups: int) -> Tensor:
    sizes = compute_segment_sum(torch.ones_like(values[:, :1]), groups, n_groups)
    return compute_segment_sum(values, groups, n_groups) / sizes.clamp(min=1)


def compute_segment_softmax(scores: Tensor, groups: Tensor, n_groups: int) -> Tensor:
    """The softmax of each column, within each group."""
    exponentials = (scores - compute_segment_max(scores.detach(), groups, n_groups)[groups]).exp()
    return exponentials / compute_segment_sum(exponentials, groups, n_groups).index_select(
        0, groups
    )


class Attention(nn.Module):
    """A weighted mean of each group, with weights from one learned query."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.query = nn.Linear(size, 1, bias=False)

    def forward(self, values: Tensor, groups: Tensor, n_groups: int) -> Tensor:
        weights = compute_segment_softmax(self.query(values.tanh()), groups, n_groups)
        return compute_segment_sum(weights * values, groups, n_groups)
