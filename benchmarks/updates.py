"""The cost of an update, relative to an empty Prefect flow and a rebuild.

    python benchmarks/updates.py TRAINED_WORKSPACE OUTPUT_DIRECTORY [--documents 15000] [--runs 100]

The corpus is made of distinct pairs of the trained workspace's JSON Lines documents.
"""

import argparse
import json
import os
import random
import resource
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from clock import get_peak_gib, measure_seconds, print_measurement, run_python

from factmill import Workspace
from factmill.flows.hosting.server import run_persistent_server

EMPTY_FLOW = "from prefect import flow\n@flow\ndef empty(): pass\nempty()"


class Corpus:
    def __init__(self, source: Path, root: Path) -> None:
        files = sorted((source / "corpus").rglob("*.jsonl"))
        lines = [line for path in files for line in path.read_text("utf-8").split("\n") if line]
        self.parts = [json.loads(line)["text"] for line in lines]
        self.unused = list(range(len(self.parts) ** 2))
        random.Random(0).shuffle(self.unused)
        self.texts: list[str] = []
        self.path = root / "corpus" / "documents.jsonl"
        self.path.parent.mkdir()

    def write_documents(self, start: int, count: int) -> None:
        """Add documents, or replace them."""
        pairs = (divmod(self.unused.pop(), len(self.parts)) for _ in range(count))
        self.texts[start : start + count] = [f"{self.parts[a]} {self.parts[b]}" for a, b in pairs]
        records = (json.dumps({"id": index, "text": text}) for index, text in enumerate(self.texts))
        self.path.write_text("\n".join(records) + "\n", "utf-8")


@contextmanager
def run_server(home: Path) -> Iterator[None]:
    with run_persistent_server(home, port=0) as server:
        os.environ.update(PREFECT_API_URL=f"{server.url}/api", PREFECT_API_AUTH_STRING=server.auth)
        yield


def time_updates(root: Path, corpus: Corpus) -> None:
    run = partial(run_python, "-m", "factmill", "run", "-w", root)
    rebuild = measure_seconds(lambda: run("--rebuild"))
    print_measurement("factmill run --rebuild", rebuild)
    print_measurement("  peak memory", get_peak_gib(resource.RUSAGE_CHILDREN), "GiB")
    run_python("-c", EMPTY_FLOW)  # Its first start also creates Prefect's database.
    print_measurement(
        "An empty flow", empty := measure_seconds(lambda: run_python("-c", EMPTY_FLOW), 3)
    )
    print_measurement("factmill run, nothing new", idle := measure_seconds(run, 3))
    print_measurement("  to the empty flow", idle / empty, "times")
    corpus.write_documents(len(corpus.texts), 15)
    print_measurement("factmill run, 15 more documents", added := measure_seconds(run))
    print_measurement("  to the empty flow", added / empty, "times")


def time_reading(root: Path) -> None:
    query = "SELECT count(*) FROM facts"
    baseline_script = (
        f"import duckdb, sys; duckdb.connect(sys.argv[1], True).sql({query!r}).fetchall()"
    )
    print_measurement(
        "Python and DuckDB alone",
        baseline := measure_seconds(
            lambda: run_python("-c", baseline_script, root / "facts.duckdb"), 7
        ),
    )
    for command in (["sql", query], ["status"], ["--help"]):
        elapsed = measure_seconds(partial(run_python, "-m", "factmill", "-w", root, *command), 7)
        print_measurement(f"  factmill {command[0]}", elapsed / baseline, "times")


def time_interfaces(root: Path) -> None:
    """With nothing new, on a server that is already running."""
    print_measurement(
        "Running server: an empty flow", measure_seconds(lambda: run_python("-c", EMPTY_FLOW), 3)
    )
    print_measurement(
        "  factmill run",
        measure_seconds(lambda: run_python("-m", "factmill", "run", "-w", root), 3),
    )
    flow = "import sys; from factmill.flows.update import update; update(sys.argv[1])"
    print_measurement("  the flow", measure_seconds(lambda: run_python("-c", flow, root), 3))
    print_measurement("  Workspace.run, in a warm process", measure_seconds(Workspace(root).run, 3))


def measure_disk_growth(root: Path, corpus: Corpus, runs: int) -> None:
    for number in range(1, runs + 1):
        corpus.write_documents(0, 10)
        Workspace(root).run()
        if number == 1 or number % 10 == 0:
            files = [*(root / ".factmill").rglob("*"), root / "facts.duckdb"]
            size = sum(path.stat().st_size for path in files if "models" not in path.parts)
            print_measurement(
                f"Without history/ and models, after {number} edits", size / 2**20, "MiB"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--documents", type=int, default=15_000)
    parser.add_argument("--runs", type=int, default=100)
    options = parser.parse_args()
    root = options.directory.resolve() / "workspace"
    for part in ("kb", ".factmill/models"):
        shutil.copytree(options.source / part, root / part)
    os.environ.pop("PREFECT_API_URL", None)
    os.environ["PREFECT_HOME"] = str(root.with_name("prefect"))
    corpus = Corpus(options.source, root)
    corpus.write_documents(0, options.documents)
    time_updates(root, corpus)
    time_reading(root)
    with run_server(root.with_name("server")):
        time_interfaces(root)
        measure_disk_growth(root, corpus, options.runs)


if __name__ == "__main__":
    main()
