"""What one more document costs with a large KB, and how much memory a book takes.

    python benchmarks/large_inputs.py kb WORKSPACE [--entities 1000000]
    python benchmarks/large_inputs.py book WORKSPACE TEXT_FILE

WORKSPACE is a trained demo, which this modifies. With `--entities 0`, its KB stays as it is.
"""

import argparse
import csv
import random
import shutil
from pathlib import Path
from uuid import uuid4

from clock import measure_usage, print_measurement

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
PERSON_FRACTION = 0.8  # The other synthetic entities are cities.


def measure_run(workspace: Path, label: str) -> None:
    seconds, peak_gib = measure_usage("-m", "factmill", "run", "-w", workspace)
    print_measurement(label, seconds, f"CPU s, {peak_gib:.2f} GiB")


def grow_kb(workspace: Path, entity_count: int) -> None:
    """Add people and cities, with a `born_in` triple for every fourth person."""
    rng, person_count = random.Random(0), int(PERSON_FRACTION * entity_count)

    def generate_word() -> str:
        return "".join(rng.choices(SYLLABLES, k=4)).title()

    with (workspace / "kb/entities.csv").open("a", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(
            (f"e{index}", f"{generate_word()} {generate_word()}", "person")
            if index < person_count
            else (f"e{index}", generate_word(), "city")
            for index in range(entity_count)
        )
    with (workspace / "kb/triples.csv").open("a", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(
            (f"e{index}", "born_in", f"e{rng.randrange(person_count, entity_count)}")
            for index in range(0, person_count, 4)
        )


def measure_article(workspace: Path) -> None:
    key = uuid4().hex
    (workspace / "corpus" / f"{key}.txt").write_text(
        f"Alan Turing was born in London. Akio Morita founded Sony in Tokyo. See note {key[:6]}.\n"
    )
    measure_run(workspace, "One more article")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=["kb", "book"])
    parser.add_argument("workspace", type=Path)
    parser.add_argument("text_file", type=Path, nargs="?")
    parser.add_argument("--entities", type=int, default=1_000_000)
    options = parser.parse_args()
    if options.case == "book":
        measure_article(options.workspace)
        shutil.copy(options.text_file, options.workspace / "corpus")
        measure_run(options.workspace, "The book")
    else:
        grow_kb(options.workspace, options.entities)
        measure_run(options.workspace, "Loading the KB")
        measure_article(options.workspace)


if __name__ == "__main__":
    main()
