"""Every preset and the ablations on GIDS, as the Markdown table of docs/measurements.md.

    python benchmarks/gids.py GIDS_DIR RESIDE_DIR WORKSPACE [--seeds 3] [--only NAME...]

GIDS_DIR holds test.tsv, and train.tsv or dev.tsv. RESIDE_DIR holds entity_type/gids and
relation_alias/gids. Results are kept in the workspace, so a second call resumes an interrupted one.
"""

import argparse
import json
import statistics
from pathlib import Path
from typing import Any

from factmill import Workspace

# Label: settings, and the published AUC with the full training set.
MODELS: dict[str, tuple[dict[str, Any], str]] = {
    "default": ({"name": "default"}, ""),
    "pcnn": ({"name": "pcnn"}, ""),
    "pcnn-att": ({"name": "pcnn-att"}, "0.799"),
    "bgwa": ({"name": "bgwa"}, "0.815"),
    "reside": ({"name": "reside"}, "0.891"),
    "mimlcnn": ({"name": "mimlcnn"}, ""),
    "mimlcnn, mean pooling": ({"name": "mimlcnn", "pooling": "mean"}, ""),
    "mimlcnn, squared loss": ({"name": "mimlcnn", "loss": "squared"}, ""),
    "bert-side": ({"name": "bert-side"}, "0.819"),
    "bert-side, no aliases": ({"name": "bert-side", "aliases": False}, ""),
    "bert-side, no types": ({"name": "bert-side", "types": False}, ""),
    "bert-side, neither": ({"name": "bert-side", "aliases": False, "types": False}, ""),
}
COLUMNS = {
    "AUC": "auc",
    "Micro F1": "micro_f1",
    "P@300 One": "p@300_one",
    "P@300 Two": "p@300_two",
    "P@300 All": "p@300_all",
}


def train_and_evaluate(workspace: Workspace, settings: dict[str, Any]) -> dict[str, Any]:
    lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
    (workspace.path / "factmill.toml").write_text("\n".join(["[model]", *lines]), "utf-8")
    workspace.train()
    return workspace.evaluations(workspace.models().model_id.iloc[-1])[0].to_row()


def print_table(results: list[dict[str, Any]]) -> None:
    header = ["Model", "Seeds", *COLUMNS, "AUC range", "Published AUC"]
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for label, (_, published) in MODELS.items():
        if runs := [run for run in results if run["label"] == label]:
            means = [statistics.mean(run[key] or 0 for run in runs) for key in COLUMNS.values()]
            aucs = [run["auc"] for run in runs]
            spread = f"{min(aucs):.3f} to {max(aucs):.3f}" if len(runs) > 1 else ""
            cells = [label, str(len(runs)), *(f"{mean:.3f}" for mean in means), spread, published]
            print("| " + " | ".join(cells) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("gids", "reside", "workspace"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", nargs="*", default=list(MODELS), choices=list(MODELS))
    parser.add_argument("--parser", default="en_core_web_sm", help="for reside")
    options = parser.parse_args()
    workspace = Workspace.init(options.workspace)
    if not (log := workspace.path / "results.jsonl").exists():
        workspace.import_corpus("gids", options.gids)
        side = [options.reside / kind / "gids" for kind in ("entity_type", "relation_alias")]
        workspace.import_corpus("reside", *side)
        log.touch()
    results = [json.loads(line) for line in log.read_text("utf-8").splitlines()]
    for seed in range(options.seeds):
        for label in options.only:
            if any((run["label"], run["seed"]) == (label, seed) for run in results):
                continue
            # With signatures, a model that is meant to have no types would still gain from them.
            settings = MODELS[label][0] | {"seed": seed, "signatures": label == "default"}
            if label == "reside":
                settings["parser"] = options.parser
            results.append({"label": label, "seed": seed} | train_and_evaluate(workspace, settings))
            with log.open("a", encoding="utf-8") as file:
                file.write(json.dumps(results[-1]) + "\n")
    print_table(results)


if __name__ == "__main__":
    main()
