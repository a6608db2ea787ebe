"""What an update costs as the corpus or the KB grows, through the command line.

    python benchmarks/scale.py corpus OUTPUT_DIRECTORY [--documents 150000 1000000]
    python benchmarks/scale.py kb OUTPUT_DIRECTORY [--entities 1000000]

The KB and the documents are made up. The model is `mimlcnn` with a prior.
"""

import argparse
import os
import resource
from functools import partial
from pathlib import Path

from clock import get_peak_gib, measure_seconds, print_measurement, run_python
from made_up import KB_COVERAGE, SyntheticWorkspace

FIRST_DOCUMENTS = 1500
SETTINGS = "[model]\nname = 'mimlcnn'\nepochs = 5\nprior = true\nsignatures = true\n"


def create_trained_workspace(directory: Path, n_named: int) -> SyntheticWorkspace:
    dataset = SyntheticWorkspace(directory, n_named)
    (directory / "factmill.toml").write_text(SETTINGS, "utf-8")
    dataset.add_documents(FIRST_DOCUMENTS, KB_COVERAGE)
    time_run(dataset, "The first run")
    return dataset


def time_run(dataset: SyntheticWorkspace, label: str) -> float:
    elapsed = measure_seconds(partial(run_python, "-m", "factmill", "run", "-w", dataset.root))
    print_measurement(
        f"{label} (peak so far {get_peak_gib(resource.RUSAGE_CHILDREN):.1f} GiB)", elapsed
    )
    return elapsed


def time_updates(dataset: SyntheticWorkspace) -> tuple[float, float]:
    dataset.add_documents(100)
    documents = time_run(dataset, f"  100 more documents, making {dataset.n_documents:,}")
    dataset.add_triples(100)
    triples = time_run(dataset, "  100 more triples")
    time_run(dataset, "  nothing new")
    return documents, triples


def grow_corpus(directory: Path, sizes: list[int]) -> None:
    dataset = create_trained_workspace(directory, n_named=30_000)
    first = time_updates(dataset)
    for size in sizes:
        dataset.add_documents(size - dataset.n_documents)
        time_run(dataset, f"Growing to {size:,} documents")
        for label, current, initial in zip(
            ("documents", "triples"), time_updates(dataset), first, strict=True
        ):
            print_measurement(
                f"  100 more {label}, to the same at first", current / initial, "times"
            )


def grow_kb(directory: Path, n_entities: int) -> None:
    dataset = create_trained_workspace(directory, n_named=300)
    dataset.add_documents(1)
    first = time_run(dataset, "  one more document")
    dataset.add_unnamed(n_entities, n_relations=2000, n_types=3000)
    time_run(dataset, f"Growing to {n_entities:,} entities")
    dataset.add_documents(1)
    print_measurement(
        "  to the same at first", time_run(dataset, "  one more document") / first, "times"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["corpus", "kb"])
    parser.add_argument("directory", type=Path)
    parser.add_argument("--documents", type=int, nargs="+", default=[150_000, 1_000_000])
    parser.add_argument("--entities", type=int, default=1_000_000)
    options = parser.parse_args()
    os.environ.pop("PREFECT_API_URL", None)
    if options.part == "corpus":
        grow_corpus(options.directory, options.documents)
    else:
        grow_kb(options.directory, options.entities)


if __name__ == "__main__":
    main()
