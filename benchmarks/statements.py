"""How the example's model scores plain, passive, negated and hedged statements.

    factmill demo demo && python benchmarks/statements.py demo

The sentences and their labels were written by a language model for this project. Each wording is
filled with made-up names, and stands alone in a document. The model is not trained on them.
"""

import argparse
import csv
import json
import shutil
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from factmill import Workspace

KINDS = {"plain": True, "passive": True, "negated": False, "hedged": False, "unrelated": False}
# For each relation: the tail's type, and two wordings of each kind.
TEMPLATES = {
    "founded": (
        "company",
        ["{h} founded {t} in 1984.", "{h} set up {t} in a rented shed."],
        ["{t} was founded by {h}.", "{t} was started in 1984 by {h}."],
        ["{h} never founded {t}.", "{h} did not start {t}."],
        ["{h} may found {t} next year.", "It is rumoured that {h} might have started {t}."],
        ["{h} criticised {t} in an interview.", "{h} sold some shares in {t}."],
    ),
    "wrote": (
        "work",
        ["{h} wrote {t} in one winter.", "{h} is the author of {t}."],
        ["{t} was written by {h}.", "{t} was penned in 1931 by {h}."],
        ["{h} did not write {t}.", "{t} was never written by {h}."],
        ["{h} may have written {t}.", "Some suspect that {h} could be the author of {t}."],
        ["{h} read {t} as a child.", "{h} disliked the film of {t}."],
    ),
    "married_to": (
        "person",
        ["{h} married {t} in 1952.", "{h} is the wife of {t}."],
        ["{h} was married to {t} for thirty years.", "{h} and {t} were wed in June."],
        ["{h} never married {t}.", "{h} is not the wife of {t}."],
        ["{h} may marry {t}.", "Gossip has it that {h} might wed {t}."],
        ["{h} met {t} at a lecture.", "{h} quarrelled with {t} about money."],
    ),
}
NAME_PARTS = {
    "person": (
        "Alma Bruno Clara Dario Edith Felix Greta Hugo Ines Jonas",
        "Arden Birch Colby Dunne Ewart Frome Garner Holt Ives Joss Kemp Lorne",
    ),
    "company": ("Norvex Altira Quenco Belmar Tavix Orlin", "Systems Motors Foods Labs Group"),
    "work": ("Silent Distant Last Broken Narrow Paper", "Harbour Orchard Lantern Winter Bridge"),
}
COPIES = 3


def report_scores(root: Path) -> None:
    unused = {
        kind: map(" ".join, product(*map(str.split, parts))) for kind, parts in NAME_PARTS.items()
    }
    cases, entities = [], []
    for relation, (tail_type, *groups) in TEMPLATES.items():
        for kind, templates in zip(KINDS, groups, strict=True):
            for template in templates * COPIES:
                head, tail = next(unused["person"]), next(unused[tail_type])
                entities += [(head, head, "person"), (tail, tail, tail_type)]
                cases.append((kind, relation, {head, tail}, template.format(h=head, t=tail)))
    with (root / "kb" / "entities.csv").open("a", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(entities)
    lines = (
        json.dumps({"id": f"case {index}", "text": case[-1]}) for index, case in enumerate(cases)
    )
    (root / "corpus" / "statements.jsonl").write_text("\n".join(lines), "utf-8")
    workspace = Workspace(root)
    workspace.run()
    facts = workspace.sql("SELECT relation, head_id, tail_id, score FROM facts").to_numpy()
    scores = {(relation, frozenset(pair)): score for relation, *pair, score in facts}
    print(
        "| Kind | States the fact | Sentences | Mean score | Scoring 0.5 or more |\n"
        + "|---" * 5
        + "|"
    )
    for kind, is_true in KINDS.items():
        kind_scores = [scores.get((r, frozenset(pair)), 0) for k, r, pair, _ in cases if k == kind]
        cells = [
            kind,
            "yes" if is_true else "no",
            len(kind_scores),
            f"{sum(kind_scores) / len(kind_scores):.2f}",
        ]
        print(
            "| " + " | ".join(map(str, [*cells, sum(score >= 0.5 for score in kind_scores)])) + " |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("demo", type=Path)
    with TemporaryDirectory() as directory:
        report_scores(shutil.copytree(parser.parse_args().demo, Path(directory, "workspace")))


if __name__ == "__main__":
    main()
