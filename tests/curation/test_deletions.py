"""What looks like an accident keeps the last good copy. Ordinary edits go through."""

import shutil

import pytest

from factmill import InputError
from factmill.operations.scaffold import create_example_workspace
from factmill.sql.reuse import reuse_stores
from tests.curation.rule_workspace import RuleWorkspace
from tests.helpers import (
    INGEST_STAGES,
    append_text,
    format_json_lines,
    query_store,
    run_stages,
    write_file,
)


@reuse_stores()
def ingest_inputs(workspace, allow_deletions=False):
    """Return the entities, triples and texts, and the reasons why any are last good copies."""
    run_stages(workspace, INGEST_STAGES, allow_deletions=allow_deletions)
    queries = ["FROM kb_entities", "FROM triples", "SELECT doc_id, content_id FROM documents"]
    reasons = "SELECT reason FROM unreadable WHERE digest IN (SELECT held_by FROM records)"
    tables = [query_store(workspace, f"{query} ORDER BY ALL") for query in queries]
    return tables, " ".join(reason for (reason,) in query_store(workspace, reasons))


@pytest.fixture(scope="module")
def ingested_example(tmp_path_factory):
    create_example_workspace(root := tmp_path_factory.mktemp("example"))
    return root, ingest_inputs(RuleWorkspace(root))[0]


def keep_lines(name, line_slice):
    return lambda root: write_file(
        root / name, "".join((root / name).read_text().splitlines(keepends=True)[line_slice])
    )


def truncate_file(name, size):
    return lambda root: (root / name).write_bytes((root / name).read_bytes()[:size])


def remove_files(*patterns):
    return lambda root: [path.unlink() for pattern in patterns for path in root.glob(pattern)]


def cut_in_mid_name(root):
    *before, last, _ = (root / "kb/entities.csv").read_text().splitlines(keepends=True)
    write_file(root / "kb/entities.csv", "".join(before) + last[: last.index(",") + 3])


def split_in_two(root):
    content = (root / "corpus/lives.jsonl").read_text().splitlines(keepends=True)
    write_file(root / "corpus/lives.jsonl", "".join(content[:5]))
    write_file(root / "corpus/rest.jsonl", "".join(content[5:]))


def move_notes(root):
    (root / "corpus/notes").rename(root / "corpus/moved")
    (root / "corpus/notes").mkdir()


@pytest.mark.usefixtures("reused_stores")
@pytest.mark.parametrize(
    ("accident", "reason"),
    [
        (keep_lines("kb/triples.csv", slice(4)), "cut short"),
        (keep_lines("kb/triples.csv", slice(None, None, 2)), "would drop 94 of the 187 triples"),
        (cut_in_mid_name, "in the middle of its last line"),
        (truncate_file("corpus/books.jsonl", 0), "emptied"),
        (truncate_file("corpus/notes/spare-rooms.txt", 0), "emptied"),
        (truncate_file("corpus/books.jsonl", 2000), "not valid JSON"),
        (keep_lines("corpus/lives.jsonl", slice(30)), "lost its last 10 records"),
        (remove_files("corpus/notes/*"), "directory is empty"),
        (remove_files("corpus/b*"), "would drop 70 of the 162 documents"),
    ],
)
def test_suspicious_deletion_is_quarantined_until_allowed(
    ingested_example, tmp_path, accident, reason
):
    workspace = RuleWorkspace(shutil.copytree(ingested_example[0], tmp_path / "w"))
    accident(workspace.path)
    for _ in range(2):
        actual, held = ingest_inputs(workspace)
        assert actual == ingested_example[1]
        assert reason in held
    actual, held = ingest_inputs(workspace, allow_deletions=True)
    assert (actual != ingested_example[1], held) == (True, "")


@pytest.mark.parametrize(
    "edit",
    [
        keep_lines("kb/triples.csv", slice(-6)),
        keep_lines("corpus/lives.jsonl", slice(8, None)),
        keep_lines("corpus/lives.jsonl", slice(-1)),
        remove_files("corpus/books.jsonl"),
        remove_files("corpus/notes/spare-rooms.txt"),
        lambda root: shutil.rmtree(root / "corpus/notes"),
        split_in_two,
        move_notes,
    ],
)
def test_an_ordinary_edit_needs_no_flag(ingested_example, tmp_path, edit):
    workspace = RuleWorkspace(shutil.copytree(ingested_example[0], tmp_path / "w"))
    edit(workspace.path)
    assert not ingest_inputs(workspace)[1]


def test_tiny_workspace_allows_large_deletions(workspace):
    write_file(workspace.path / "corpus/sub/one.txt", "Paris")
    write_file(workspace.path / "kb/blocked.csv", "alias\nLondon\n")
    ingest_inputs(workspace)
    remove_files("corpus/sub/one.txt", "corpus/d.txt", "corpus/w.txt")(workspace.path)
    keep_lines("kb/triples.csv", slice(2))(workspace.path)
    keep_lines("kb/blocked.csv", slice(1))(workspace.path)
    workspace.replace_text("corpus/a.txt", " She married William King.", "")
    (_, triples, documents), held = ingest_inputs(workspace)
    assert (len(triples), len(documents), held) == (1, 1, "")


def test_quarantine_is_reported_and_logs_no_change(workspace):
    content = format_json_lines(
        *({"id": n, "text": f"Ada Lovelace saw Paris {n} times."} for n in range(30))
    )
    write_file(path := workspace.path / "corpus/many.jsonl", content)
    workspace.run()
    write_file(path, "")
    summary = workspace.run()
    assert "many.jsonl: it has been emptied" in str(summary)
    assert (summary.changes, summary.counts["n_documents"]) == ({}, 33)
    assert "--allow-deletions" in workspace.status().problem
    write_file(path, content)
    assert (workspace.run().changes, workspace.status().ok) == ({}, True)

    write_file(path, "")
    (workspace.path / ".factmill/work.duckdb").unlink()
    with pytest.raises(InputError, match="would drop 30 of the 33 documents"):
        workspace.run()
    assert workspace.run(allow_deletions=True).counts["n_documents"] == 3


def test_triples_that_lose_their_entities_are_refused(workspace):
    append_text(workspace.path / "kb/entities.csv", "".join(f"0{n},Name {n},\n" for n in range(12)))
    append_text(
        workspace.path / "kb/triples.csv", "".join(f"0{n},born_in,paris\n" for n in range(12))
    )
    workspace.run()
    workspace.replace_text("kb/entities.csv", "\n0", "\n")
    with pytest.raises(InputError, match="would drop 12 of the 14 triples"):
        workspace.run()
