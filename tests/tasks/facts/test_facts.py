import json
import shutil

import duckdb
import pytest

from factmill import InputError
from tests.helpers import (
    append_text,
    assert_tables_equal,
    format_json_lines,
    query_rows,
    read_tables,
    write_file,
)

SECRET = "Quietly, under the codeword zyzzyva, Sergey Brin founded Intel."
FACT = ("sergey-brin", "founded", "intel")
WHERE = "WHERE head_id = ? AND relation = ? AND tail_id = ?"


def read_changes(workspace, fact=FACT):
    query = f"SELECT change FROM fact_changes {WHERE} ORDER BY run_id"
    return [change for (change,) in query_rows(workspace, query, *fact)]


def read_corpus_texts(workspace):
    result = {}
    for path in (workspace.path / "corpus").rglob("*.*"):
        content = path.read_bytes().decode()
        if path.suffix == ".txt":
            result[path.relative_to(workspace.path / "corpus").as_posix()] = content
        else:
            result |= {doc["id"]: doc["text"] for doc in map(json.loads, content.splitlines())}
    return result


def test_evidence_is_short_and_its_offsets_span_the_entities(trained):
    aside = "Nothing else happened that year, and the weather stayed mild. " * 9
    write_file(
        trained.path / "corpus/far.txt", f"😀 Héllo. Tim Cook was born. {aside}It was Ulm. End."
    )
    write_file(trained.path / "factmill.toml", "[facts]\nmin_score = 0.0\n")
    trained.run()
    documents = read_corpus_texts(trained)
    mentions = set(
        query_rows(trained, "SELECT doc_id, entity_id, start_char, end_char FROM mentions")
    )
    evidence = trained.sql("FROM evidence JOIN facts USING (fact_id)").to_dict("records")
    assert len({row["fact_id"] for row in evidence}) == len(trained.sql("FROM facts"))
    for row in evidence:
        assert all(part in documents[row["doc_id"]] for part in row["text"].split(" … "))
        for role in ("head", "tail"):
            start, end = row[f"{role}_doc_start"], row[f"{role}_doc_end"]
            assert (row["doc_id"], row[f"{role}_id"], start, end) in mentions
            shown = row["text"][row[f"{role}_start"] : row[f"{role}_end"]]
            assert shown == documents[row["doc_id"]][start:end]
    far = {row["text"] for row in evidence if row["doc_id"] == "far.txt"}
    assert far == {"Tim Cook was born. … It was Ulm."}


def test_phrases_are_matched_to_aliases(trained):
    query = (
        "SELECT DISTINCT alias, round(alias_similarity, 3) "
        "FROM evidence JOIN facts USING (fact_id) "
        "WHERE phrase = 'founded' AND relation = 'founded' AND facts.score > 0.1"
    )
    assert query_rows(trained, query) == [("founded", 1.0)]


def test_a_symmetric_fact_is_one_row_and_is_known_in_either_order(trained):
    married = query_rows(
        trained, "SELECT head_id, tail_id, in_kb FROM facts WHERE relation='married_to'"
    )
    known = query_rows(
        trained, "SELECT head_id, tail_id FROM triples WHERE relation = 'married_to'"
    )
    assert any(head > tail for head, tail in known)
    for head, tail, in_kb in married:
        assert head < tail
        assert in_kb == ((head, tail) in known or (tail, head) in known)


def test_repeating_a_passage_changes_no_fact(trained):
    before = read_tables(trained)
    copies = [
        {"id": f"zz{n}{key}", "text": text}
        for key, text in read_corpus_texts(trained).items()
        for n in "12"
    ]
    write_file(trained.path / "corpus/copies.jsonl", format_json_lines(*copies))
    assert trained.run().counts["n_encoded"] == 0
    after = read_tables(trained)
    assert_tables_equal(
        *({name: side[name] for name in ("facts", "evidence")} for side in (before, after))
    )


def test_fact_lifecycle(trained):
    note, triples = trained.path / "corpus/note.txt", trained.path / "kb/triples.csv"
    write_file(note, SECRET)
    assert trained.run().counts["n_encoded"] == 1
    assert query_rows(trained, f"SELECT in_kb, status FROM facts {WHERE}", *FACT) == [
        (False, "proposed")
    ]
    assert query_rows(trained, "FROM evidence WHERE text = ?", SECRET)

    original = triples.read_text()
    append_text(triples, ",".join(FACT) + "\n")
    assert trained.run().changes["entered_kb"] == 1
    assert query_rows(trained, f"SELECT in_kb FROM facts {WHERE}", *FACT) == [(True,)]

    write_file(triples, original)
    note.rename(note.with_name("moved.txt"))
    assert trained.run().counts["n_encoded"] == 0

    note.with_name("moved.txt").unlink()
    trained.run()
    assert read_changes(trained) == ["added", "entered_kb", "left_kb", "withdrawn"]
    assert not query_rows(trained, f"FROM facts {WHERE}", *FACT)
    assert b"zyzzyva" not in (trained.path / "facts.duckdb").read_bytes()


def test_an_accepted_fact_survives_deleting_its_evidence_and_the_private_directory(trained):
    write_file(trained.path / "corpus/note.txt", SECRET)
    trained.run()
    trained.reject(*FACT)
    trained.accept("sergey brin", "founded", "Intel", reason="seen")
    rejected = tuple(trained.facts().iloc[-1][["head_id", "relation", "tail_id"]])
    trained.reject(*rejected)
    with pytest.raises(InputError, match="No entity"):
        trained.accept("Nobody", "founded", "Intel")
    (trained.path / "corpus/note.txt").unlink()
    trained.run()
    assert query_rows(trained, f"SELECT status FROM facts {WHERE}", *rejected) == [("rejected",)]
    history = query_rows(trained, "FROM fact_changes")
    for _ in range(2):
        result = query_rows(
            trained, f"SELECT status, supported, n_documents FROM facts {WHERE}", *FACT
        )
        assert result == [("accepted", False, 0)]
        added = query_rows(trained, "FROM triples WHERE origin <> 'kb'")
        assert [row[:4] for row in added] == [(*FACT, "accepted")]
        shutil.rmtree(trained.path / ".factmill")
        (trained.path / "facts.duckdb").unlink()
        trained.run(train=False)
    assert query_rows(trained, "FROM fact_changes")[: len(history)] == history
    assert len(query_rows(trained, "FROM runs")) == 5


@pytest.mark.parametrize("read_only", [True, False])
def test_an_open_notebook_neither_blocks_a_run_nor_sees_half_of_one(trained, tmp_path, read_only):
    trained = type(trained)(trained.path.rename(tmp_path / "plain"))
    count = "SELECT count(*) AS n FROM documents"
    with duckdb.connect(trained.path / "facts.duckdb", read_only=read_only) as notebook:
        if not read_only:
            notebook.execute("CREATE TABLE scratch AS SELECT 1")
        (before,) = notebook.execute(count).fetchone()
        assert trained.sql(count).n[0] == before
        write_file(trained.path / "corpus/note.txt", SECRET)
        trained.run()
        assert notebook.execute(count).fetchone() == (before,)
        assert trained.sql(count).n[0] == before + 1
    assert query_rows(trained, count) == [(before + 1,)]


def test_a_published_file_that_was_tampered_with_is_written_anew(trained):
    before = read_tables(trained)
    with duckdb.connect() as connection:
        path = str(trained.path / "facts.duckdb").replace("'", "''")
        connection.execute(f"ATTACH '{path}' AS p; DELETE FROM p.facts")
    assert not trained.run().changes
    assert read_tables(trained) == before


def test_the_published_file_has_the_storage_format_of_duckdb_1_0(trained):
    trained.run()
    header = (trained.path / "facts.duckdb").read_bytes()[8:20]
    assert header == b"DUCK" + (64).to_bytes(8, "little")
