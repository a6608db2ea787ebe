import random

import pytest

from factmill import Workspace
from tests.helpers import (
    LINK_STAGES,
    build_job,
    format_json_lines,
    query_store,
    run_stages,
    write_file,
)

pytestmark = pytest.mark.usefixtures("reused_stores")

TEXTS = [
    "Ines Munoz left Norvane Systems for London. Ines was reading.",
    "A fever and the impact of TNF-\u03b1 on non-small-cell lung cancers.",
    "Она жила в Москве.",
    "In London, Ontario the mean arterial pressure (MAP) rose.",
    "She had a fever.",
]
NAMES = [
    *["Inés Muñoz", "Norvane Systems Inc.", "London", "London", "Reading", "Fever", "IMPACT"],
    *["TNF alpha", "lung cancer", "Lung Cancer, Non-Small-Cell", "Москва", "Ontario", "MAP"],
    "methamphetamine",
]


def run_link_stage(root):
    run_stages(workspace := Workspace(root), LINK_STAGES)
    return query_store(workspace, "FROM names_found ORDER BY ALL")


def write_workspace(root, entities, triples):
    write_file(root / "corpus/a.jsonl", format_json_lines(*({"text": text} for text in TEXTS)))
    listed = "".join(
        f"e{index}\t{name}\t{entity_type}\n" for index, (name, entity_type) in enumerate(entities)
    )
    write_file(root / "kb/entities.tsv", "id\tname\ttype\n" + listed)
    write_file(root / "kb/aliases.csv", "id,alias\ne13,MAP\n")
    write_file(root / "kb/triples.csv", "head,relation,tail\n" + "".join(sorted(triples)))


def test_relinking_after_edits_of_the_kb_equals_a_rebuild(tmp_path):
    rng = random.Random(0)
    entities, triples, results = [(name, "album") for name in NAMES], {"e0,r,e1\n"}, []
    for step in range(5):
        write_workspace(tmp_path / "kept", entities, triples)
        write_workspace(tmp_path / str(step), entities, triples)
        results.append(run_link_stage(tmp_path / "kept"))
        assert results[-1] == run_link_stage(tmp_path / str(step))
        if step == 0:
            entities[NAMES.index("Fever")] = ("Fever", "disease")
        elif step == 1:
            triples |= {f"e2,r,e{index}\n" for index in range(4, 11)}
        else:
            for index in rng.sample(range(len(NAMES)), 5):
                entities[index] = (rng.choice(NAMES), rng.choice(["person", "disease", ""]))
    assert len(set(map(repr, results))) == len(results)


def test_deleting_the_stamp_relinks_everything(tmp_path):
    write_workspace(tmp_path, [(name, "") for name in NAMES], {"e0,r,e1\n"})
    before = run_link_stage(tmp_path)
    with build_job(Workspace(tmp_path)).open_store() as store:
        store.execute("DELETE FROM names_found; DELETE FROM stamps WHERE name = 'link'")
    assert run_link_stage(tmp_path) == before != []
