"""A small workspace that every preset learns in a few steps. `Editor` can edit it."""

import random
from itertools import product

from factmill import Workspace
from tests.helpers import format_json_lines, write_file

# By relation: the type of its head, its wording, the type of its tail, and a neutral wording.
RELATIONS = {
    "born_in": ("person", "was born in", "city", "never left"),
    "founded": ("person", "founded", "company", "works for"),
    "capital_of": ("city", "is the capital of", "country", "lies near"),
}
ENTITY_COUNT, PAIR_COUNT = 25, 70  # For each type, and for each relation.


def create_synthetic_workspace(root):
    """Each document has one pair. Half of them state a triple, and the KB lacks a few of those."""
    rng, documents, triples = random.Random(0), [], []
    syllables = list(product("BDKMT", ["ar", "el", "in", "ov", "ul"]))[:ENTITY_COUNT]
    suffixes = {"person": "ko", "city": "burg", "company": "tex", "country": "stan"}
    names = {key: ["".join([*pair, end]) for pair in syllables] for key, end in suffixes.items()}
    for relation, (head_type, wording, tail_type, neutral_wording) in RELATIONS.items():
        pairs = rng.sample(list(product(names[head_type], names[tail_type])), PAIR_COUNT)
        for index, (head, tail) in enumerate(pairs):
            is_stated = index % 2
            documents.append(f"{head} {wording if is_stated else neutral_wording} {tail}. ")
            if is_stated and index > 2:
                triples.append((head, relation, tail))
    tables = {
        "entities": [("id", "name", "type")]
        + [(name, name, entity_type) for entity_type in names for name in names[entity_type]],
        "aliases": [("id", "alias"), *((name, f"Old {name}") for name in names["city"])],
        "relations": [("id", "name", "aliases", "symmetric", "single_valued")]
        + [(key, key.replace("_", " "), "", "false", "false") for key in RELATIONS],
        "triples": [("head", "relation", "tail"), *triples],
    }
    for name, rows in tables.items():
        write_file(root / f"kb/{name}.csv", "".join(",".join(row) + "\n" for row in rows))
    for index in range(4):
        write_file(root / f"corpus/{index}.txt", documents.pop())
    records = ({"id": index, "text": text} for index, text in enumerate(documents))
    write_file(root / "corpus/rest.jsonl", format_json_lines(*records))
    return Workspace(root)
