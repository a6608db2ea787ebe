import json

from factmill import Workspace
from factmill.cli.main import main
from tests.helpers import (
    LINK_STAGES,
    append_text,
    copy_workspace,
    query_rows,
    query_store,
    run_stages,
    write_file,
)


def test_every_problem_is_reported_at_once(small):
    write_file(small.path / "factmill.toml", "corpsu = 'x'")
    write_file(small.path / "kb/triples.csv", "head,tail\n")
    write_file(small.path / "kb/aliases.csv", "id\n")
    append_text(small.path / "corpus/b.jsonl", "{broken\n")
    append_text(small.path / "kb/entities.csv", "nameless\n")
    report = str(small.check())
    for words in (
        "corpsu",
        "triples.csv, line 1",
        "aliases.csv, line 1",
        "b.jsonl, line 2",
        "entities.csv, line 6",
    ):
        assert words in report
    assert not (small.path / "facts.duckdb").exists()


def test_valid_workspace_has_no_problems(example_directory, tmp_path, capsys):
    workspace = copy_workspace(Workspace(example_directory), tmp_path / "w")
    append_text(workspace.path / "kb/entities.csv", "paris-texas,Paris,city\n")
    assert main(["check", "-w", str(workspace.path), "--format", "json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["most_ambiguous"][0]["candidates"] == ["paris", "paris-texas"]
    assert report["most_matched"][0]["n_mentions"] > 3
    assert {row["examples"] for row in report["relations"]} <= {"few", "enough"}
    assert report["first_run_seconds"] > 0


def test_ambiguous_name_is_recorded_and_resolved_by_a_block(small, reused_stores):
    append_text(small.path / "kb/entities.csv", "texas,Paris,city\n")
    small.run(train=False)
    query = "SELECT text, candidates, entity_id FROM ambiguous_mentions"
    assert query_rows(small, query) == [("Paris", ["paris", "texas"], None)]
    query = "SELECT candidates, entity_id FROM names_found WHERE text = 'Paris'"
    append_text(small.path / "kb/triples.csv", "ada,visited,texas\n")
    run_stages(small, LINK_STAGES)
    assert query_store(small, query) == [(["paris", "texas"], "texas")]
    write_file(small.path / "kb/blocked.csv", "alias,id\nParis,texas\n")
    run_stages(small, LINK_STAGES)
    assert query_store(small, "SELECT entity_id FROM spans WHERE text = 'Paris'") == [("paris",)]


def test_a_fact_at_the_end_of_a_very_long_document_is_found(trained):
    filler = "The weather stayed mild, and nothing else happened that week. " * 33_000
    write_file(trained.path / "corpus/long.txt", filler + "Sergey Brin founded Intel.")
    trained.run()
    query = "SELECT text, head_doc_start FROM evidence WHERE doc_id = 'long.txt'"
    assert set(query_rows(trained, query)) == {("Sergey Brin founded Intel.", len(filler))}
