"""The facts that ATLOP finds in new documents, once trained on old ones and a KB's triples.

    python benchmarks/atlop_facts.py CHECKOUT TRIPLES.csv OLD.jsonl NEW.jsonl OUT.csv [--epochs 30]

The documents have given mentions. The rates and the schedule are those of ATLOP's scripts. A fact's
score is its best logit less that of ATLOP's threshold, as a probability, so ATLOP takes it at 0.5.
"""

import argparse
import csv
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
from atlop_model import ENCODER_LEARNING_RATE, TRAINING_BATCH_SIZE, build_features, load_atlop
from torch.utils.data import DataLoader
from transformers import get_linear_schedule_with_warmup

HEAD_LEARNING_RATE, WARMUP, MAX_NORM = 1e-4, 0.06, 1.0
FACTS_PER_DOCUMENT = 1000


def read_documents(path: Path) -> list[dict[str, Any]]:
    documents = map(json.loads, path.read_text("utf-8").splitlines())
    return [
        document | {"mentions": [(m["start"], m["end"], m["id"]) for m in document["mentions"]]}
        for document in documents
    ]


def train_model(model: Any, batches: DataLoader[Any], epochs: int, device: str) -> None:
    encoder = set(model.model.parameters())
    head = [weight for weight in model.parameters() if weight not in encoder]
    groups = [{"params": model.model.parameters()}, {"params": head, "lr": HEAD_LEARNING_RATE}]
    optimiser = torch.optim.AdamW(groups, ENCODER_LEARNING_RATE, eps=1e-6, weight_decay=0)
    n_steps = epochs * len(batches)
    schedule = get_linear_schedule_with_warmup(optimiser, int(WARMUP * n_steps), n_steps)
    model.train()
    for _ in range(epochs):
        for ids, attention_mask, labels, entity_spans, pairs in batches:
            model(ids.to(device), attention_mask.to(device), labels, entity_spans, pairs)[
                0
            ].backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), MAX_NORM)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()


@torch.inference_mode()
def score_facts(
    model: Any, rows: list[dict[str, Any]], relations: list[str], device: str
) -> dict[tuple[str, str, str], float]:
    logits: list[torch.Tensor] = []  # The model itself returns only its decisions.
    model.eval().bilinear.register_forward_hook(lambda _, __, output: logits.append(output))
    scores: dict[tuple[str, str, str], float] = defaultdict(float)
    for row in rows:
        ids = torch.tensor([row["input_ids"]], device=device)
        model(ids, torch.ones_like(ids), None, [row["entity_pos"]], [row["hts"]])
        threshold, relation_logits = logits.pop().double().split([1, len(relations)], dim=1)
        best = (
            (relation_logits - threshold)
            .flatten()
            .topk(min(FACTS_PER_DOCUMENT, relation_logits.numel()))
        )
        for value, index in zip(best.values.sigmoid().tolist(), best.indices.tolist(), strict=True):
            pair, relation = divmod(index, len(relations))
            head, tail = row["pairs"][pair]
            fact = head, relations[relation], tail
            scores[fact] = max(scores[fact], value)
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout")
    for name in ("triples", "old", "new", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--checkpoint", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--epochs", type=int, default=30)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    with options.triples.open(encoding="utf-8", newline="") as file:
        header, *triples = csv.reader(file)
    relations = sorted({relation for _, relation, _ in triples})
    relations_by_pair = defaultdict(set)
    for head, relation, tail in triples:
        relations_by_pair[head, tail].add(relations.index(relation))
    torch.manual_seed(0)
    model, tokenizer, collate = load_atlop(options.checkout, options.checkpoint, len(relations))
    training_features, test_features = (
        [
            build_features(document, tokenizer, len(relations), relations_by_pair)
            for document in read_documents(path)
        ]
        for path in (options.old, options.new)
    )
    batches = DataLoader(
        training_features, TRAINING_BATCH_SIZE, shuffle=True, collate_fn=collate, drop_last=True
    )
    train_model(model.to(options.device), batches, options.epochs, options.device)
    scores = score_facts(model, test_features, relations, options.device)
    with options.out.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([[*header, "score"], *((*f, s) for f, s in scores.items())])


if __name__ == "__main__":
    main()
