"""Document-level F1 on BC5CDR's official test set, with given mentions.

    python benchmarks/bc5cdr.py BC5CDR_FOLDER NEW_WORKSPACE

The training file's facts are the KB. In the other two files, each document's entities get ids of
their own, so that it is judged alone and the KB knows nothing of it. The development file sets the
threshold.
"""

import argparse
import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd

from factmill import Workspace
from factmill.formats.corpora import LabelledDocument, read_pubtator


def add_documents(file: Path, split: str, root: Path) -> set[tuple[str, str]]:
    """Add the documents of `file` to the workspace at `root`, and return their gold pairs."""
    records = [record for record in read_pubtator(file) if isinstance(record, LabelledDocument)]
    lines, entities, facts = [], [], set()
    for record in records:
        id_prefix = f"{split} {record.id} "
        mentions = [
            {"start": start, "end": end, "id": id_prefix + key}
            for start, end, key in record.mentions
        ]
        lines.append(json.dumps({"id": id_prefix, "text": record.text, "mentions": mentions}))
        entities += [(id_prefix + key, *rest) for key, rest in record.entities.items()]
        facts |= {(id_prefix + head, id_prefix + tail) for head, _, tail in record.triples}
    (root / "corpus" / f"{split}.jsonl").write_text("\n".join(lines), "utf-8")
    with (root / "kb" / "entities.csv").open("a", encoding="utf-8", newline="") as table:
        csv.writer(table, lineterminator="\n").writerows(entities)
    return facts


def compute_metrics(
    facts: pd.DataFrame, split: str, gold: set[tuple[str, str]]
) -> tuple[float, ...]:
    predicted = facts[facts.head_id.str.startswith(split)]
    correct_count = len(gold & set(zip(predicted.head_id, predicted.tail_id, strict=True)))
    return (
        correct_count / max(len(predicted), 1),
        correct_count / len(gold),
        2 * correct_count / (len(predicted) + len(gold)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("workspace", type=Path)
    options = parser.parse_args()
    workspace = Workspace.init(options.workspace)
    workspace.import_corpus("pubtator", options.data / "CDR_TrainingSet.PubTator.txt")
    workspace.run()
    dev, test = (
        add_documents(options.data / f"CDR_{split}Set.PubTator.txt", split, workspace.path)
        for split in ("Development", "Test")
    )
    workspace.run()
    facts = workspace.sql("FROM facts")
    for column in ("score", "text_score"):
        facts_by_threshold = {
            threshold: facts[facts[column] >= threshold] for threshold in np.arange(0.02, 1, 0.02)
        }
        threshold = max(
            facts_by_threshold,
            key=lambda value: compute_metrics(facts_by_threshold[value], "Development", dev)[2],
        )
        precision, recall, f1 = compute_metrics(facts_by_threshold[threshold], "Test", test)
        print(
            f"{column} >= {threshold:.2f}: "
            f"precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f}"
        )


if __name__ == "__main__":
    main()
