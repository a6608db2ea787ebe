"""New entities come from a spaCy pipeline with a list of names, so nothing is trained."""

import shutil

import pytest

from factmill import InputError
from factmill.cli.main import main
from factmill.linking.discovery.new_entities import build_provisional_id
from tests.curation.rule_workspace import RuleWorkspace
from tests.helpers import append_text, write_file

IDA, VOSS, ZED = map(build_provisional_id, ["Ida Voss", "I. Voss", "Zed Quill"])


class NewEntityWorkspace(RuleWorkspace):
    def list_new_facts(self):
        return self.fetch_rows(
            "SELECT head_id, tail_id, status FROM facts "
            "WHERE head_id NOT IN ('ada', 'will', 'dickens') ORDER BY ALL"
        )


@pytest.fixture(scope="module")
def new_entity_directory(rule_workspace_directory, tmp_path_factory):
    workspace = NewEntityWorkspace(
        shutil.copytree(rule_workspace_directory, tmp_path_factory.mktemp("open") / "workspace")
    )
    texts = {"i": "Ida Voss, Paris.", "j": "Ida Voss, London.", "v": "I. Voss, Portsmouth."}
    for name, text in (texts | {"z": "Zed Quill, Paris."}).items():
        write_file(workspace.path / f"corpus/{name}.txt", text)
    workspace.recognise_names(["Ida Voss", "I. Voss", "Zed Quill"])
    workspace.run()
    workspace.accept("Ida Voss", "born_in", "paris")
    workspace.reject("I. Voss", "born_in", "portsmouth")
    workspace.run()
    return workspace.path


@pytest.fixture
def workspace(new_entity_directory, tmp_path):
    return NewEntityWorkspace(shutil.copytree(new_entity_directory, tmp_path / "open"))


def test_verdicts_and_history_follow_a_new_entity_into_the_kb_for_good(workspace):
    before = workspace.status().last_run.run_id
    append_text(workspace.path / "kb/entities.csv", "Q1,Dr Voss,scientist\n")
    write_file(workspace.path / "kb/aliases.csv", "id,alias\nQ1,Ida Voss\n")
    assert workspace.run().changes == {"renamed": 2}
    changes = [("remove", IDA, "born_in", "paris"), ("add", "Q1", "born_in", "paris")]
    assert workspace.list_exported(since=before) == changes
    (workspace.path / "facts.duckdb").unlink()
    (workspace.path / ".factmill/work.duckdb").unlink()
    last = workspace.run()
    assert not last.changes
    assert ("Q1", "paris", "accepted") in workspace.list_new_facts()
    history = "SELECT change FROM fact_changes WHERE head_id = 'Q1' AND tail_id = 'paris'"
    assert workspace.fetch_rows(f"{history} ORDER BY run_id") == [
        ("added",),
        ("accepted",),
        ("renamed",),
    ]
    assert workspace.list_exported(since=last.run_id) == []


def test_an_accepted_fact_keeps_its_names_and_finds_its_entity_by_them(workspace):
    append_text(workspace.path / "kb/entities.csv", "boat,Ida Voss,ship\n")
    for name in ("corpus/i.txt", "corpus/j.txt", "facts.duckdb", ".factmill/work.duckdb"):
        (workspace.path / name).unlink()
    workspace.run()
    (row,) = workspace.export_records()
    assert (row["head"], row["head_name"], row["head_type"]) == (IDA, "Ida Voss", "person")
    append_text(workspace.path / "kb/entities.csv", "Q1,IDA VOSS,person\n")
    workspace.run()
    assert workspace.list_exported() == [("add", "Q1", "born_in", "paris")]


def test_merges_form_chains_carry_verdicts_and_can_be_undone(workspace):
    before, run_id = workspace.list_new_facts(), workspace.status().last_run.run_id
    assert main(["entity", "merge", "-w", str(workspace.path), "I. Voss", "Ida Voss"]) == 0
    with pytest.raises(InputError, match="that same entity"):
        workspace.merge_entity(IDA, VOSS)
    with pytest.raises(InputError, match="No new entity"):
        workspace.merge_entity("ada", IDA)
    workspace.merge_entity(IDA, "Ada Lovelace")
    merged = workspace.run().run_id
    query = "SELECT tail_id, status FROM facts WHERE head_id = 'ada' AND NOT in_kb ORDER BY ALL"
    assert workspace.fetch_rows(query) == [("paris", "accepted"), ("portsmouth", "rejected")]
    changes = [("remove", IDA, "born_in", "paris"), ("add", "ada", "born_in", "paris")]
    assert workspace.list_exported(since=run_id) == changes
    assert [workspace.undo_entity(name).decision for name in ("Ida Voss", VOSS)] == ["merge"] * 2
    workspace.run()
    assert workspace.list_new_facts() == before
    changes = [("remove", "ada", "born_in", "paris"), ("add", IDA, "born_in", "paris")]
    assert workspace.list_exported(since=merged) == changes
    (workspace.path / "identities.jsonl").unlink()
    with pytest.raises(InputError, match=r"identities\.jsonl is missing"):
        workspace.run()


def test_a_rejected_entity_loses_its_facts_at_once(workspace):
    run_id = workspace.status().last_run.run_id
    workspace.reject_entity("Ida Voss")
    assert workspace.list_exported(since=run_id) == [("remove", IDA, "born_in", "paris")]
    workspace.undo_entity(IDA)
    assert workspace.list_exported(since=run_id) == [("add", IDA, "born_in", "paris")]
    workspace.reject_entity(IDA)
    assert not workspace.run().counts["n_skipped"]
    assert {head for head, _, _ in workspace.list_new_facts()} == {VOSS, ZED}


def test_a_merged_entity_follows_a_split_of_its_target(workspace):
    with pytest.raises(InputError, match=r"i\.txt, j\.txt"):
        workspace.split_entity(IDA, ["z.txt"])
    workspace.merge_entity(VOSS, IDA)
    workspace.reject_entity(ZED)
    workspace.run()
    namesake = workspace.split_entity(IDA, ["j.txt", "v.txt"], into="Ada Lovelace").new_id
    append_text(workspace.path / "kb/entities.csv", "Q1,Ida Voss,person\n")
    workspace.run()
    query = (
        "SELECT doc_id, entity_id FROM mentions WHERE text SIMILAR TO '.*(Voss|Quill)' ORDER BY 1"
    )
    assert workspace.fetch_rows(query) == [
        ("i.txt", "Q1"),
        ("j.txt", namesake),
        ("v.txt", namesake),
    ]
    assert workspace.list_exported() == [("add", "Q1", "born_in", "paris")]
    assert workspace.fetch_rows("SELECT head_id FROM facts WHERE status = 'rejected'") == [
        (namesake,)
    ]
