"""Precision and recall of a first run with real models, on relations that the demo lacks."""

from pathlib import Path

from factmill import Workspace
from factmill.settings.presets import RECOGNISER, TEACHER
from tests.helpers import format_json_lines, query_rows, write_file

ARGUMENT_TYPES = {
    "studied_at": ("person", "university"),
    "died_in": ("person", "city"),
    "headquartered_in": ("company", "city"),
}
# These entities are in the KB, and no document states a fact about them.
DISTRACTORS = {
    "person": ["Daniel Roth", "Clara Voigt", "Yusuf Demir", "Helen Stroud", "Pavel Orlov"],
    "company": ["Redfern Logistics", "Orsted Paper"],
}


def read_corpus():
    """Return the texts, the KB's triples and the triples that the KB lacks."""
    texts, known, missing = [], set(), set()
    for line in Path(__file__).with_name("quality_corpus.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            text, *facts = line.split(" | ")
            texts.append(text)
            for fact in facts:
                (known if fact.startswith("+") else missing).add(
                    tuple(fact.lstrip("+").split(", "))
                )
    return texts, known, missing


def write_csv(path, header, rows):
    write_file(path, "\n".join([header, *map(",".join, sorted(rows))]) + "\n")


def test_missing_facts_are_found_and_distractors_are_not(tmp_path):
    texts, known, missing = read_corpus()
    types = {name: entity_type for entity_type, names in DISTRACTORS.items() for name in names}
    for head, relation, tail in known | missing:
        types[head], types[tail] = ARGUMENT_TYPES[relation]
    entities = [(name, name, entity_type) for name, entity_type in types.items()]
    write_csv(tmp_path / "kb/entities.csv", "id,name,type", entities)
    write_csv(tmp_path / "kb/triples.csv", "head,relation,tail", known)
    write_file(tmp_path / "corpus/a.jsonl", format_json_lines(*({"text": text} for text in texts)))
    write_file(
        tmp_path / "factmill.toml",
        f"[linking]\nner = '{RECOGNISER}'\n"
        f"[model]\nverifier = '{TEACHER}'\nepochs = 4\nint8 = false\n",
    )
    (workspace := Workspace(tmp_path)).run()
    query = "SELECT head, relation, tail FROM facts WHERE NOT in_kb AND score >= 0.5"
    predicted = set(query_rows(workspace, query))
    true_count = len(predicted & missing)
    assert true_count / len(missing) >= 0.75, missing - predicted
    assert true_count / len(predicted) >= 0.8, predicted - missing
