"""CPU seconds of `factmill run --no-train` on one Markdown table of 1,000 and of 10,000 rows.

    python benchmarks/tables.py

Each row names a person and two cities of the KB. A one-row table shows the fixed cost of a run.
"""

import os
import subprocess
import sys
from itertools import islice, product
from pathlib import Path
from tempfile import TemporaryDirectory

ROW_COUNTS = (1, 1_000, 10_000)
SYLLABLES = ["al", "ber", "cal", "dor", "fen", "gar", "hal", "jor", "kel", "lin", "mar", "nor"]


def write_workspace(root: Path, row_count: int) -> None:
    words = ("".join(parts).title() for parts in product(SYLLABLES, repeat=4))
    rows = [(f"{word} Velde", f"{word}by", f"{word}holm") for word in islice(words, row_count)]
    entities = [
        f"{name},{name},{entity_type}"
        for row in rows
        for name, entity_type in zip(row, ("person", "city", "city"), strict=True)
    ]
    table = ["| " + " | ".join(row) + " |" for row in rows]
    files = {
        "kb/entities.csv": ["id,name,type", *entities],
        "kb/triples.csv": ["head,relation,tail", *(f"{a},born_in,{b}" for a, b, _ in rows[::2])],
        "corpus/people.md": ["| Name | Born in | Lives in |", "|---|---|---|", *table],
    }
    for name, lines in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text("\n".join(lines) + "\n", "utf-8")


def measure_cpu_seconds(row_count: int) -> float:
    with TemporaryDirectory() as directory:
        write_workspace(Path(directory), row_count)
        command = [Path(sys.executable).with_name("factmill"), "run", "-w", directory, "--no-train"]
        before = os.times()
        subprocess.run(command, check=True, capture_output=True)
        after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


if __name__ == "__main__":
    for count in ROW_COUNTS:
        print(f"{count:>6} rows: {measure_cpu_seconds(count):.1f} s", flush=True)
