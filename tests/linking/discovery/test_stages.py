"""The link and align stages with a model's discovery, and a real tagger once."""

import json
import shutil

import pytest

from factmill.execution.job import Job
from factmill.layout import Layout
from factmill.operations.scaffold import EXAMPLE
from factmill.settings import Settings
from factmill.storage.discovery import MentionDetectionConfig
from factmill.storage.registry import ModelMetadata, Registry
from factmill.tasks.align.stage import diagnose_untrainable, relink
from factmill.tasks.pipeline import PREPARE
from factmill.tasks.train.discovery import learn_discovery
from tests.helpers import append_text, format_json_lines, write_file

PEOPLE = ["Ada Voss", "Bea Lund", "Cy Marrow", "Di Quill", "Ed Rook", "Flo Tarn"]
NO_TEACHER = {"model": {"teacher": ""}}


def prepare_job(root, **settings):
    Layout(root).private.mkdir(exist_ok=True)
    job = Job(Layout(root), Settings.model_validate(NO_TEACHER | settings))
    for stage in PREPARE:
        stage(job)
    return job


def query_rows(job, query):
    with job.open_store() as store:
        return store.query(query).fetchall()


def add_model(root, fill):
    registry = Registry(Layout(root))
    model_id = registry.begin_training("0" * 8)
    fill(registry.get_directory(model_id))
    registry.finish_training(ModelMetadata(model_id, {}))
    registry.promote(model_id)
    return registry


@pytest.fixture
def births(tmp_path):
    listed = list(enumerate(PEOPLE))
    entities = "".join(f"p{index},{name},person\n" for index, name in listed)
    write_file(tmp_path / "kb/entities.csv", "id,name,type\n" + entities + "expo,1900 Fair,event\n")
    triples = "".join(f"p{index},born_on,186{index}-11-07\n" for index, _ in listed)
    write_file(tmp_path / "kb/triples.csv", "head,relation,tail\n" + triples)
    documents = [{"text": f"{name} was born in 186{index}."} for index, name in listed[1:]]
    documents += [{"title": "Ada Voss", "text": "She was born in 1860, saw 12 at the 1900 Fair."}]
    write_file(tmp_path / "corpus/a.jsonl", format_json_lines(*documents))
    return tmp_path


def test_values_alone_are_enough_to_train_but_are_linked_only_for_a_model(births):
    job = prepare_job(births, model={"teacher": "", "min_examples": 2})
    assert diagnose_untrainable(job) is None
    assert query_rows(job, "SELECT DISTINCT source FROM spans") == [("name",)]


def test_in_an_untyped_kb_a_value_is_the_tail_of_value_relations_only(births):
    path = births / "kb/entities.csv"
    write_file(path, path.read_text().replace(",person", ",").replace(",event", ","))
    append_text(births / "kb/triples.csv", "".join(f"p{index},saw,expo\n" for index in range(6)))
    add_model(births, MentionDetectionConfig(values=True, pronouns=True).save_to_directory)
    with prepare_job(births).open_store() as store:
        store.run("side/mentioned")
        store.run("side/roles", signatures="signatures")
        roles = store.query("SELECT is_value(entity_id), head_relations, tail_relations FROM roles")
        assert sorted(roles.distinct().fetchall()) == [(False, [0, 1], [1]), (True, [], [0])]


def test_values_align_across_precision_and_the_title_names_a_pronoun(births):
    registry = add_model(births, MentionDetectionConfig().save_to_directory)
    add_model(births, MentionDetectionConfig(values=True, pronouns=True).save_to_directory)
    job = prepare_job(births)
    query = "SELECT s.text, entity_id FROM spans s JOIN linked USING (content_id) WHERE title <> ''"
    assert set(query_rows(job, query)) == {
        ("She", "p0"),
        ("1860", "value:date:1860"),
        ("1900 Fair", "expo"),
    }
    assert query_rows(job, "SELECT tail_id FROM aligned WHERE head_id = 'p0'") == [
        ("value:date:1860",)
    ]
    assert query_rows(
        job, "SELECT name, types FROM entities WHERE entity_id = 'value:date:1860'"
    ) == [("1860", ["date"])]

    path = births / "corpus/a.jsonl"
    write_file(path, path.read_text().replace('"Ada Voss"', '"Bea Lund"'))
    assert ("She", "p1") in query_rows(prepare_job(births), query)

    registry.roll_back()
    relink(job)
    assert query_rows(job, "SELECT DISTINCT source FROM spans") == [("name",)]
    labelled = "SELECT head_id, relation, tail_id FROM {} ORDER BY ALL"
    assert query_rows(job, labelled.format("labels")) == query_rows(job, labelled.format("triples"))


def test_a_real_tagger_finds_new_entities_that_people_can_correct(tmp_path, monkeypatch):
    monkeypatch.setattr("factmill.models.tagger.plan.MAX_EPOCHS", 3)
    root = shutil.copytree(EXAMPLE, tmp_path / "kept")
    job = prepare_job(root)
    with job.open_store() as store:
        add_model(root, lambda directory: learn_discovery(job, store, directory))
    new = "SELECT name, types[1], entity_id FROM entities WHERE is_provisional(entity_id)"
    result = {name: (kind, key) for name, kind, key in query_rows(prepare_job(root), new)}
    assert result["Isabel Allende"][0] == result["Fernando Pessoa"][0] == "person"
    assert len(result) < 15
    allende, pessoa = result["Isabel Allende"][1], result["Fernando Pessoa"][1]
    written = "SELECT text FROM spans WHERE entity_id = '{}' ORDER BY start_char"
    assert query_rows(job, written.format(allende)) == [("Isabel Allende",), ("she",), ("She",)]

    decisions = [
        {"decision": "merge", "entity_id": allende, "new_id": "virginia-woolf"},
        {"decision": "reject", "entity_id": pessoa},
    ]
    write_file(root / "identities.jsonl", "".join(json.dumps(line) + "\n" for line in decisions))
    append_text(root / "kb/entities.csv", "lindgren,Astrid Lindgren,person\n")
    left = {row[0] for row in query_rows(prepare_job(root), new)}
    assert result.keys() - left == {"Isabel Allende", "Fernando Pessoa", "Astrid Lindgren"}
    assert ("Isabel Allende",) in query_rows(job, written.format("virginia-woolf"))

    rebuilt = shutil.copytree(root, tmp_path / "rebuilt", ignore=shutil.ignore_patterns("*.duckdb"))
    for table in ("names_found", "entities", "passages"):
        query = f"FROM {table} ORDER BY ALL"
        assert query_rows(job, query) == query_rows(prepare_job(rebuilt), query)
    assert query_rows(prepare_job(root, linking={"new_entities": False}), new) == []
