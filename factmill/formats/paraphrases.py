"""Paraphrase files: PPDB, or two tab-separated phrases on each line."""

import io
from collections.abc import Container, Iterator
from pathlib import Path

from factmill.errors import InputError
from factmill.formats.files import open_bytes
from factmill.formats.records import FormatError
from factmill.formats.text import unquote_cell

# PPDB 2.0's entailment labels for pairs that are not paraphrases.
UNRELATED = {"exclusion", "independent", "otherrelated"}


def read_paraphrases(path: Path, phrases: Container[str]) -> Iterator[tuple[str, str]]:
    """Yield the lower-case (phrase, paraphrase) pairs of `phrases`, in file order."""
    pair_count = 0
    try:
        with open_bytes(path) as file:
            for line in map(str.lower, io.TextIOWrapper(file, "utf-8-sig")):
                cells = line.split("|||")[1:] if "|||" in line else line.split("\t")
                if len(cells) < 2:
                    continue
                pair_count += 1
                if (phrase := _normalize_cell(cells[0])) not in phrases:
                    continue
                paraphrase = _normalize_cell(cells[1])
                if paraphrase and _normalize_cell(cells[-1]) not in UNRELATED:
                    yield phrase, paraphrase
    except (OSError, FormatError, UnicodeDecodeError) as error:
        raise InputError(f"model.paraphrases: {path} cannot be read as UTF-8 ({error}).") from None
    if not pair_count:
        raise InputError(f"model.paraphrases: no line of {path} has ||| or a tab between phrases.")


def _normalize_cell(cell: str) -> str:
    return " ".join(unquote_cell(cell).split())
