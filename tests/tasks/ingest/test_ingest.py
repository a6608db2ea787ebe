import os
import shutil

import pytest

from factmill import InputError
from tests.helpers import (
    INGEST_STAGES,
    LINK_STAGES,
    append_text,
    format_json_lines,
    query_rows,
    query_store,
    read_tables,
    run_stages,
    write_file,
)

MENTIONS = "spans JOIN documents USING (content_id)"

pytestmark = pytest.mark.usefixtures("reused_stores")


def run_without_training(workspace, **options):
    return workspace.run(train=False, **options)


def list_document_ids(workspace):
    return [
        doc_id for (doc_id,) in query_store(workspace, "SELECT doc_id FROM documents ORDER BY 1")
    ]


def test_awkward_ids_and_given_mentions(small):
    write_file(
        small.path / "kb/entities.csv", "id,name\nNA,Alpha\n001,Beta\n1,Gamma\nnull,'; DROP --x\n"
    )
    write_file(small.path / "kb/triples.csv", "head,relation,tail\nNA,1.10,001\n")
    given = [(0, 2, "NA"), (0, 2, "1"), (1, 7, "001"), (3, 7, "gone")]
    mentions = [dict(zip(["start", "end", "id"], mention, strict=True)) for mention in given]
    records = [{"id": "01", "text": "It Beta", "mentions": mentions}]
    records += [{"id": "1", "text": "Alpha", "mentions": []}, {"id": "x", "text": "'; DROP --x"}]
    write_file(small.path / "corpus/b.jsonl", format_json_lines(*records))
    run_without_training(small)
    assert query_rows(small, "SELECT * EXCLUDE (source, confidence) FROM mentions") == [
        ("01", "1", 0, 2, "It"),
        ("01", "NA", 0, 2, "It"),
        ("01", "001", 1, 7, "t Beta"),
        ("x", "null", 0, 11, "'; DROP --x"),
    ]
    assert query_rows(small, "SELECT head_id, relation, tail_id, origin FROM triples") == [
        ("NA", "1.10", "001", "kb")
    ]
    assert '"gone"' in query_rows(small, "SELECT reason FROM skipped")[0][0]


def test_a_skipped_record_is_reported_with_its_file_and_row(small):
    append_text(small.path / "kb/triples.csv", "ada,born_in,atlantis\n")
    append_text(small.path / "corpus/b.jsonl", format_json_lines({"id": "b1", "text": "Again."}))
    write_file(small.path / "corpus/deep/c.xyz", "x")
    write_file(small.path / "corpus/.hidden/d.txt", "London")
    (small.path / "corpus/deep/loop").symlink_to(small.path / "corpus")
    summary = str(run_without_training(small))
    assert 'triples.csv, line 4: no entity has the id "atlantis"' in summary
    assert 'b.jsonl, line 2: the id "b1" is already used in b.jsonl, line 1' in summary
    assert "deep/c.xyz: only .txt" in summary
    assert list_document_ids(small) == ["a.txt", "b1"]


def test_an_edit_with_the_same_size_and_time_stamp_is_seen(small):
    run_stages(small, LINK_STAGES)
    path = small.path / "corpus/b.jsonl"
    before = path.stat()
    write_file(path, path.read_text().replace("Paris", "Parma"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    run_stages(small, LINK_STAGES)
    assert not query_store(small, f"FROM {MENTIONS} WHERE entity_id = 'paris'")


def test_a_new_alias_finds_its_mentions_in_old_documents(small):
    append_text(small.path / "corpus/a.txt", " Augusta wrote.")
    run_stages(small, LINK_STAGES)
    write_file(small.path / "kb/aliases.csv", "id,alias\nada,Augusta\n")
    run_stages(small, LINK_STAGES)
    assert query_store(
        small, f"SELECT doc_id, start_char FROM {MENTIONS} WHERE text = 'Augusta'"
    ) == [("a.txt", 59)]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda root: shutil.rmtree(root / "corpus"), "does not exist"),
        (lambda root: [path.unlink() for path in root.glob("corpus/*")], "holds no documents"),
        (
            lambda root: [write_file(path, "") for path in root.glob("corpus/*")],
            "holds no documents",
        ),
        (lambda root: shutil.rmtree(root / "kb"), "does not exist"),
        (lambda root: (root / "kb/triples.csv").unlink(), "triples.csv is missing"),
        (
            lambda root: write_file(root / "kb/triples.csv", "head,relation,tail\n"),
            "no usable triples",
        ),
        (lambda root: write_file(root / "kb/entities.csv", ""), "holds no entities"),
        (lambda root: (root / "kb/entities.csv").unlink(), "entities.csv is missing"),
        (lambda root: write_file(root / "kb/triples.csv", "x,y,z\na,b,c\n"), "triples.csv, line 1"),
    ],
)
def test_a_missing_or_emptied_input_is_an_error_and_deletes_nothing(
    small_published, damage, message
):
    before = read_tables(small_published)
    damage(small_published.path)
    with pytest.raises(InputError, match=message):
        run_without_training(small_published)
    assert read_tables(small_published) == before
    assert small_published.status().last_run.status == "failed"


def test_a_file_that_breaks_keeps_its_last_good_copy_through_a_rebuild(small_published):
    before = read_tables(small_published)
    for name in ("corpus/a.txt", "kb/triples.csv"):
        (small_published.path / name).write_bytes(bytes(range(256)) * 9)
    for rebuild in (False, True):
        assert (
            str(run_without_training(small_published, rebuild=rebuild)).count(
                "the last good copy is kept"
            )
            == 2
        )
        assert read_tables(small_published) | {"skipped": []} == before
    (small_published.path / "corpus/a.txt").unlink()
    run_stages(small_published, INGEST_STAGES)
    assert list_document_ids(small_published) == ["b1"]


def test_an_unreachable_directory_is_not_a_deletion(small, tmp_path):
    write_file(tmp_path / "mounted/c.txt", "London")
    (small.path / "corpus/share").symlink_to(tmp_path / "mounted")
    run_stages(small, INGEST_STAGES)
    shutil.rmtree(tmp_path / "mounted")
    assert "share/c.txt: it cannot be read" in str(run_without_training(small))
    assert "share/c.txt" in list_document_ids(small)


def test_a_broken_record_is_held_and_does_not_block_other_deletions(small):
    path = small.path / "corpus/b.jsonl"
    one, two, three = (format_json_lines({"id": name, "text": "London"}) for name in "123")
    for content, expected in [
        (one + two + three, "123"),
        (one + two[:20], "123"),  # Cut off.
        (one + two[:20] + "\n", "12"),  # One bad line, and a deletion.
        (one + "garbage\n", "12"),
        ("garbage\n", "2"),  # The old fault holds only what it held before.
        (one, "1"),
    ]:
        write_file(path, content)
        run_stages(small, INGEST_STAGES)
        assert list_document_ids(small) == [*expected, "a.txt"], content


def test_a_broken_kb_row_keeps_its_entity(small_published):
    path = small_published.path / "kb/entities.csv"
    write_file(path, path.read_text().replace("paris,Paris,city", "paris,Paris, France,city"))
    assert "entities.csv, line 5" in str(run_without_training(small_published))
    assert query_rows(small_published, "SELECT name FROM entities WHERE entity_id = 'paris'") == [
        ("Paris",)
    ]
