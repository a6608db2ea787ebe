"""Whole runs with the real recogniser, and the small entailment model as teacher and verifier."""

import shutil

import pytest

from factmill import Workspace
from factmill.models.verifier.entailment import EntailmentVerifier
from factmill.settings.presets import RECOGNISER, TEACHER
from tests.helpers import (
    append_text,
    assert_tables_equal,
    copy_workspace,
    format_json_lines,
    query_rows,
    read_tables,
    write_file,
)

TEXTS = [
    "Marta Ellwick was born in Lisbon. She founded Corvid Optics in 1999.",
    "Tomas Reyne criticised Corvid Optics. He was born in Toronto.",
    "Helen Marwick never founded Harrowgate Looms, but she visited Edinburgh.",
]
LIKELY = "SELECT head, relation, tail FROM facts WHERE score >= 0.5 ORDER BY ALL"
EXPECTED = [
    ("Marta Ellwick", "born_in", "Lisbon"),
    ("Marta Ellwick", "founded", "Corvid Optics"),
    ("Tomas Reyne", "born_in", "Toronto"),
]


@pytest.fixture(scope="module")
def first_run(tmp_path_factory, tiny_encoder):
    root = tmp_path_factory.mktemp("relations_only")
    write_file(
        root / "factmill.toml",
        f"[linking]\nner = '{RECOGNISER}'\n"
        f"[model]\nencoder = '{tiny_encoder}'\nepochs = 1\nverifier = '{TEACHER}'\n",
    )
    write_file(
        root / "kb/relations.csv",
        "id,name,head_types,tail_types,template\n"
        "born_in,,person,city,{head} was born in {tail}\nfounded,founded,person,company,\n",
    )
    write_file(root / "corpus/a.jsonl", format_json_lines(*({"text": text} for text in TEXTS)))
    return root, Workspace(root).run()


@pytest.fixture
def workspace(first_run, tmp_path):
    return Workspace(shutil.copytree(first_run[0], tmp_path / "copy"))


def test_relations_alone_find_facts_and_claim_no_learning(workspace, first_run):
    assert query_rows(workspace, LIKELY) == EXPECTED
    assert query_rows(workspace, "SELECT min(verifier_score) > 0.5 FROM facts WHERE score >= 0.5")[
        0
    ][0]
    assert query_rows(workspace, "SELECT DISTINCT state FROM relation_coverage") == [
        ("template only",)
    ]
    expected = ["{head} was born in {tail}", "{head} founded {tail}"]
    assert [row[0] for row in query_rows(workspace, "SELECT template FROM relations")] == expected
    assert sorted(row[-1] for row in workspace.check().relations) == sorted(expected)
    assert "Precision is unknown" in str(first_run[1])
    assert "average precision" not in str(first_run[1])


def test_a_new_relation_is_read_with_no_training(workspace):
    append_text(workspace.path / "kb/relations.csv", "died_in,,person,city,{head} died in {tail}\n")
    best = workspace.try_text("Clara Dunmore died in Madrid.").iloc[0]
    assert (best["head"], best["relation"], best["tail"]) == ("Clara Dunmore", "died_in", "Madrid")
    assert best["score"] >= 0.5


def test_an_update_equals_a_rebuild(workspace, tmp_path):
    write_file(workspace.path / "corpus/b.txt", "The Chilean poet Ada K. Voss founded Tarn Press.")
    workspace.run()
    entities = "id,name,type\nada,Ada Voss,person\ncl,Chile,country\nlis,Lisbon,city\n"
    write_file(workspace.path / "kb/entities.csv", entities)
    workspace.run()
    linked = "SELECT text, entity_id FROM mentions WHERE entity_id IN ('ada', 'cl') ORDER BY ALL"
    assert query_rows(workspace, linked) == [("Ada K. Voss", "ada"), ("Chilean", "cl")]
    rebuilt = copy_workspace(workspace, tmp_path / "rebuilt")
    rebuilt.run(rebuild=True)
    assert_tables_equal(read_tables(workspace), read_tables(rebuilt))


def test_verify_false_asks_nothing_and_answers_stay_cached(workspace, monkeypatch):
    monkeypatch.setattr(EntailmentVerifier, "__call__", lambda *_: pytest.fail("it was asked"))
    settings = (workspace.path / "factmill.toml").read_text("utf-8")
    write_file(workspace.path / "factmill.toml", settings + "verify = false\n")
    workspace.run()
    assert query_rows(workspace, "SELECT count(*) > 0, count(verifier_score) FROM facts") == [
        (True, 0)
    ]
    write_file(workspace.path / "factmill.toml", settings)
    workspace.run()
    assert query_rows(workspace, LIKELY) == EXPECTED
