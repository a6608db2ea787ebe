"""OpenNRE's speed on a file of sentence instances. peers.py runs it in a process of its own.

It uses OpenNRE's bag attention, loader and sizes, in fp32, with whole bags.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

BAGS_PER_BATCH = {"transformer": 16, "pcnn": 160}  # As in OpenNRE's examples.


def make_encoder(opennre: Any, encoder_type: str, source: str) -> Any:
    """`source` is a checkpoint, or a JSON list of words."""
    if encoder_type == "pcnn":
        words = json.loads(Path(source).read_text("utf-8"))
        return opennre.encoder.PCNNEncoder({w: index for index, w in enumerate(words)}, dropout=0.5)
    encoder = opennre.encoder.BERTEntityEncoder(128, source)
    # It takes every checkpoint to be as wide as BERT-base.
    encoder.hidden_size = 2 * encoder.bert.config.hidden_size
    encoder.linear = torch.nn.Linear(encoder.hidden_size, encoder.hidden_size)
    return encoder


def main(checkout: str, instances: str, encoder_type: str, source: str, limit: str) -> None:
    sys.path[:0] = [str(Path(__file__).parent), checkout]
    import opennre
    from clock import get_peak_gib, measure_rate

    lines = Path(instances).read_text("utf-8").splitlines()
    names = ["NA", *sorted({json.loads(line)["relation"] for line in lines} - {"NA"})]
    classes = {name: index for index, name in enumerate(names)}
    encoder = make_encoder(opennre, encoder_type, source)
    model = opennre.model.BagAttention(encoder, len(classes), classes)
    optimiser = torch.optim.AdamW(model.parameters(), lr=2e-5)
    loader = opennre.framework.BagRELoader(
        instances, classes, encoder.tokenize, BAGS_PER_BATCH[encoder_type], True, num_workers=1
    )

    def iter_steps(training: bool) -> Iterator[int]:
        model.train(training)
        while True:
            for labels, _, scope, *inputs in loader:
                with torch.set_grad_enabled(training):
                    logits = model(labels, scope, *inputs, train=training)
                if training:
                    torch.nn.functional.cross_entropy(logits, labels).backward()
                    optimiser.step()
                    optimiser.zero_grad()
                yield int(scope[-1, 1])

    scoring, training = (
        measure_rate(iter_steps(training), float(limit)) for training in (False, True)
    )
    print(json.dumps({"scoring": scoring, "training": training, "peak": get_peak_gib()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
