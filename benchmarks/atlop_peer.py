"""ATLOP's speed on a file of passages (Zhou et al. 2021). peers.py runs it in a process of its own.

It uses ATLOP's model, batches and sizes, in fp32. The speeds are in passages a second.
"""

import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path

import torch

SCORING_BATCH_SIZES = (1, 2, 8)  # Its scripts score with 8.
SAMPLE_SIZE = 200


def main(checkout: str, passages: str, checkpoint: str, n_relations: str, limit: str) -> None:
    sys.path.insert(0, str(Path(__file__).parent))
    from atlop_model import ENCODER_LEARNING_RATE, TRAINING_BATCH_SIZE, build_features, load_atlop
    from clock import get_peak_gib, measure_rate

    model, tokenizer, collate = load_atlop(checkout, checkpoint, int(n_relations))
    optimiser = torch.optim.AdamW(model.parameters(), lr=ENCODER_LEARNING_RATE)
    sample = random.Random(0).choices(json.loads(Path(passages).read_bytes()), k=SAMPLE_SIZE)
    rows = [build_features(passage, tokenizer, int(n_relations), {}) for passage in sample]

    def iter_steps(size: int, *, training: bool) -> Iterator[int]:
        model.train(training)
        for start in range(0, SAMPLE_SIZE, size):
            ids, attention_mask, labels, entity_spans, pairs = collate(rows[start : start + size])
            with torch.set_grad_enabled(training):
                output = model(
                    ids, attention_mask, labels if training else None, entity_spans, pairs
                )
            if training:
                output[0].backward()
                optimiser.step()
                optimiser.zero_grad()
            yield len(ids)

    scoring_rate = max(
        measure_rate(iter_steps(size, training=False), float(limit)) for size in SCORING_BATCH_SIZES
    )
    training = measure_rate(iter_steps(TRAINING_BATCH_SIZE, training=True), float(limit))
    print(json.dumps({"scoring": scoring_rate, "training": training, "peak": get_peak_gib()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
