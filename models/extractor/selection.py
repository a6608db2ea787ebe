"""Per-passage sampling probabilities. Unlabelled positives are most frequent in the passages
that the KB does not cover, and a reader that trains on those often memorises them as negatives."""

from collections.abc import Sequence

from factmill.models.calibration.propensity import find_covered_passages
from factmill.models.extractor.inputs import Passage

# An epoch samples up to this many uncovered passages for each covered one, and fewer above
# LABEL_COUNT_THRESHOLD, but not under MIN_SAMPLING_RATE of them.
UNCOVERED_RATIO, LABEL_COUNT_THRESHOLD, MIN_SAMPLING_RATE = 2, 1000, 0.4
# This many covered passages have enough negative pairs. Of the uncovered ones with
# DENSE_ENTITY_COUNT entities or more, an epoch then samples only DENSE_SAMPLING_RATE.
COVERED_COUNT_THRESHOLD, DENSE_ENTITY_COUNT, DENSE_SAMPLING_RATE = 400, 5, 0.1


def compute_sampling_probabilities(passages: Sequence[Passage]) -> list[float]:
    """Return each passage's probability of being in an epoch."""
    label_counts = [
        sum(1 / e.bag_size for e in passage.examples if e.labels) for passage in passages
    ]
    is_covered = [
        has_coverage or any(example.verified for example in passage.examples)
        for has_coverage, passage in zip(find_covered_passages(label_counts), passages, strict=True)
    ]
    covered_count = sum(is_covered)
    label_count = sum(len(example.labels) for passage in passages for example in passage.examples)
    proportional_rate = UNCOVERED_RATIO * covered_count / max(len(passages) - covered_count, 1)
    default_rate = max(
        min(LABEL_COUNT_THRESHOLD / max(label_count, 1), proportional_rate, 1), MIN_SAMPLING_RATE
    )
    dense_rate = DENSE_SAMPLING_RATE if covered_count >= COVERED_COUNT_THRESHOLD else default_rate
    return [
        1
        if has_coverage
        else dense_rate
        if len(passage.entities) >= DENSE_ENTITY_COUNT
        else default_rate
        for has_coverage, passage in zip(is_covered, passages, strict=True)
    ]
