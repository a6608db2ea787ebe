"""Every way of giving a verdict records it by the same rules, and `explain` names true causes."""

import json
import shutil
from contextlib import closing

import duckdb
import pytest

from factmill import InputError
from factmill.cli.main import main
from factmill.curation.overlay import list_judgement_problems
from factmill.layout import Layout
from factmill.review import entities, facts, overview, verdicts
from factmill.review.tables import Tables
from factmill.storage.registry import ModelMetadata, Registry
from tests.curation.rule_workspace import DICKENS_FACT, RuleWorkspace
from tests.helpers import append_text, write_file


@pytest.fixture(scope="module")
def dated_once(rule_workspace_directory, tmp_path_factory):
    """With value relations, and with a new entity that was merged and one that was rejected."""
    workspace = RuleWorkspace(
        shutil.copytree(rule_workspace_directory, tmp_path_factory.mktemp("dated") / "workspace")
    )
    triples = "ada,born_on,1815-12-10\nwill,born_on,1805-02-21\nlondon,area,1572 km2\n"
    append_text(workspace.path / "kb/triples.csv", triples)
    write_file(workspace.path / "corpus/f.txt", "Paris was free on 6 December 1917.")
    write_file(workspace.path / "corpus/n.txt", "Zed Quill saw London.")
    write_file(workspace.path / "corpus/o.txt", "Boz Marlow saw Paris.")
    write_file(workspace.path / "corpus/p.txt", "Ida Voss saw London.")
    workspace.recognise_names(["Zed Quill", "Boz Marlow", "Ida Voss"])
    workspace.run()
    workspace.reject_entity("Zed Quill")
    workspace.merge_entity("Boz Marlow", "dickens")
    workspace.run()
    return workspace.path


@pytest.fixture
def dated(dated_once, tmp_path):
    return RuleWorkspace(shutil.copytree(dated_once, tmp_path / "dated"))


@pytest.fixture
def tables(dated):
    with closing(Tables(Layout(dated.path))) as opened:
        yield opened


def save_verdict(tables, triple, verdict="accepted", **fields):
    ids = dict(zip(("head_id", "relation", "tail_id"), triple, strict=True))
    change = verdicts.Change(**ids, verdict=verdict, **{"revision": 0} | fields)
    return verdicts.save_verdicts(tables, [change])


def use_german(workspace):
    settings = "[passages]\nlanguage = 'de'\n[columns]\ndate_order = 'dmy'\n"
    write_file(workspace.path / "factmill.toml", settings)


@pytest.mark.parametrize(
    ("relation", "text", "expected"),
    [
        ("area", "118,691 km2", "value:quantity:118.691 "),
        ("born_on", "07/02/1812", "value:date:1812-02-07"),
        ("born_on", "6. Dezember 1917", "value:date:1917-12-06"),
    ],
)
def test_a_typed_value_is_read_by_the_workspace_settings(dated, relation, text, expected):
    use_german(dated)
    assert dated.accept("paris", relation, text).tail_id.startswith(expected)


def test_the_page_reads_a_value_by_the_workspace_settings(dated, tables):
    use_german(dated)
    (value,) = entities.search_entities(tables, "6. Dezember 1917", values=True)["entities"]
    assert value["entity_id"] == "value:date:1917-12-06"


@pytest.mark.parametrize(
    ("triple", "message"),
    [
        (("value:date:1917", "born_in", "paris"), "cannot be the head"),
        (("will", "spouse", "will"), "the same entity"),
    ],
)
def test_the_server_validates_what_the_page_sends(tables, triple, message):
    with pytest.raises(InputError, match=message):
        save_verdict(tables, triple)


def test_the_server_warns_of_types(tables):
    (warning,) = save_verdict(tables, ("will", "spouse", "paris"))["warnings"]
    assert "Paris is of the type city" in warning


def test_linking_a_person_to_a_city_warns(dated, capsys):
    assert main(["entity", "merge", "-w", str(dated.path), "Ida Voss", "paris"]) == 0
    assert "is of the type person, and Paris of the type city" in capsys.readouterr().err


def test_a_repeated_verdict_keeps_its_reason(workspace):
    workspace.accept(*DICKENS_FACT, reason="checked")
    assert workspace.accept(*DICKENS_FACT).reason == "checked"
    assert workspace.reject(*DICKENS_FACT).reason == ""


def test_the_lists_of_verdicts_have_kb_facts_and_facts_without_a_score(tables):
    save_verdict(tables, ("ada", "born_in", "london"))
    save_verdict(tables, ("will", "born_in", "london"), "rejected")
    tables.refresh_tables()
    expected = [("Ada Lovelace", "accepted"), ("William King", "rejected")]
    for status, rows in [
        ("accepted", expected[:1]),
        ("rejected", expected[1:]),
        ("decided", expected),
    ]:
        listed = facts.get_queue(tables, status=status)["facts"]
        assert [(row["head"], row["status"]) for row in listed] == rows


def test_a_former_name_is_found(tables):
    assert [
        row["entity_id"] for row in entities.search_entities(tables, "boz marlow")["entities"]
    ] == ["dickens"]


def test_a_former_id_leads_to_the_entity(dated, tables):
    ((former_id,),) = dated.fetch_rows("SELECT old_id FROM id_map WHERE new_id = 'dickens'")
    shown = entities.get_entity(tables, former_id)
    assert (shown["entity_id"], shown["former_name"]) == ("dickens", "Boz Marlow")


def test_withdrawn_facts_are_listed(dated, tables):
    (row,) = overview.get_withdrawn(tables, dated.status().last_run.run_id)["rows"]
    assert (row["head"], row["tail"]) == ("Zed Quill", "London")


def test_explain_names_a_rejected_entity(dated):
    assert dated.explain("Zed Quill", "born_in", "london").lost_at == "rejected entity"


def test_explain_names_an_entity_that_was_rejected_since_the_last_run(dated):
    entity_id = dated.reject_entity("Ida Voss").entity_id
    assert dated.explain(entity_id, "born_in", "london").lost_at == "rejected entity"


def test_explain_finds_a_year_in_a_date_and_shows_the_closest_passage(dated):
    with duckdb.connect(dated.path / "facts.duckdb") as published:
        # Values are linked only for a trained model, so the mention is added here.
        published.execute(
            "INSERT INTO mentions BY NAME SELECT 'f.txt' doc_id, 'value:date:1917-12-06' entity_id,"
            " 18 start_char, 33 end_char, '6 December 1917' AS text, 'value' AS source"
        )
        published.execute(
            "INSERT INTO passages BY NAME SELECT 'f.txt' doc_id, 0 start_char, 34 end_char"
        )
    registry = Registry(Layout(dated.path))
    model_id = registry.begin_training("0" * 8)
    signatures = [{"relation": "born_on", "head_types": [], "tail_types": []}]
    registry.finish_training(ModelMetadata(model_id, {}, signatures=signatures))
    registry.promote(model_id)
    explanation = dated.explain("paris", "born_on", "1917")
    assert explanation.lost_at == "low score"
    assert "[Paris] was free on {6 December 1917}." in str(explanation)


def test_a_line_with_a_malformed_anchor_is_reported(workspace):
    line = dict(
        zip(("head_id", "relation", "tail_id"), DICKENS_FACT, strict=True), verdict="accepted"
    )
    write_file(
        workspace.path / "reviews.jsonl", json.dumps(line | {"anchors": [{"doc_id": 7}]}) + "\n"
    )
    (problem,) = list_judgement_problems(Layout(workspace.path), None)
    assert 'each item of "anchors" needs doc_id' in problem
