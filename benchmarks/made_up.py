"""A synthetic KB and distinct short documents about it, of any size."""

import csv
import json
import random
from collections.abc import Iterable, Sequence
from pathlib import Path

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
ENTITY_TYPES = ("person", "company", "city")
# For each relation: the types of its head and its tail, and two ways to state it.
STATEMENTS = {
    "born_in": ("person", "city", "{} was born in {}", "{} is a native of {}"),
    "founded": ("person", "company", "{} founded {}", "{} set up the firm {}"),
    "based_in": ("company", "city", "{} is based in {}", "{} has its head office in {}"),
}
NEUTRAL = ("{} was mentioned beside {}", "{} has little to do with {}")
KB_COVERAGE = 0.7  # The KB's share of the facts in the first documents.


def generate_name(number: int) -> str:
    """Two words, different for each number below 24 million."""
    scattered = number * 1_000_003 % len(SYLLABLES) ** 4
    a, b, c, d = (
        SYLLABLES[scattered // len(SYLLABLES) ** position % len(SYLLABLES)] for position in range(4)
    )
    return f"{a}{b}x {c}{d}q".title()


class SyntheticWorkspace:
    """Entity n is of the type n % 3. The documents name the first `n_named` entities."""

    def __init__(self, root: Path, n_named: int) -> None:
        self.root, self.n_named, self.rng = root, n_named, random.Random(0)
        self.n_documents = 0
        self.unlisted: list[tuple[str, str, str]] = []  # Stated, and not in the KB.
        for directory in ("kb", "corpus"):
            (root / directory).mkdir(parents=True)
        self._append_rows("triples", [("head", "relation", "tail")])
        self._append_rows("entities", [("id", "name", "type")])
        self._append_rows(
            "entities", ((f"e{n}", generate_name(n), ENTITY_TYPES[n % 3]) for n in range(n_named))
        )

    def add_documents(self, count: int, kb_coverage: float = 0) -> None:
        kb_triples = []
        with (self.root / "corpus/documents.jsonl").open("a", encoding="utf-8") as file:
            for number in range(self.n_documents, self.n_documents + count):
                relation = self.rng.choice(list(STATEMENTS))
                head, tail = map(self._sample_entity, STATEMENTS[relation][:2])
                is_stated = self.rng.random() < 0.6
                pattern = self.rng.choice(STATEMENTS[relation][2:] if is_stated else NEUTRAL)
                statement = pattern.format(generate_name(head), generate_name(tail))
                text = f"{statement}, says report {number}."
                file.write(json.dumps({"id": number, "text": text}) + "\n")
                if is_stated:
                    triples = kb_triples if self.rng.random() < kb_coverage else self.unlisted
                    triples.append((f"e{head}", relation, f"e{tail}"))
        self.n_documents += count
        self._append_rows("triples", kb_triples)

    def add_triples(self, count: int) -> None:
        self._append_rows("triples", [self.unlisted.pop() for _ in range(count)])

    def add_unnamed(self, n_entities: int, n_relations: int, n_types: int) -> None:
        """Entities that no document names, with one triple each."""
        numbers = range(self.n_named, self.n_named + n_entities)
        self._append_rows(
            "entities", ((f"e{n}", generate_name(n), f"t{n % n_types}") for n in numbers)
        )
        triples = (
            (f"e{n}", f"P{n % n_relations}", f"e{self.rng.choice(numbers)}") for n in numbers
        )
        self._append_rows("triples", triples)

    def _sample_entity(self, entity_type: str) -> int:
        """Return a random entity number of `entity_type`, from a skewed distribution."""
        return 3 * int(self.n_named // 3 * self.rng.random() ** 2) + ENTITY_TYPES.index(entity_type)

    def _append_rows(self, table: str, rows: Iterable[Sequence[str]]) -> None:
        with (self.root / f"kb/{table}.csv").open("a", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
