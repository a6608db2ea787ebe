import pytest

from factmill import InputError
from factmill.sql.store import Store
from tests.helpers import append_text, query_rows, write_file


def query_work_database(workspace, query):
    with Store(workspace.path / ".factmill/work.duckdb") as store:
        return store.query(query).fetchall()


def test_bags(small):
    append_text(small.path / "kb/triples.csv", "ada,lived_in,london\nada,knows,ada\n")
    write_file(
        small.path / "corpus/copy.txt", "\n" + (small.path / "corpus/a.txt").read_text() + "\n"
    )
    write_file(small.path / "corpus/c.txt", "London, said Ada Lovelace. Ada Lovelace left.")
    small.run(train=False)
    assert query_work_database(
        small, "SELECT head_id, tail_id, labels, n_passages FROM bags ORDER BY ALL"
    ) == [
        ("ada", "london", ["born_in", "lived_in"], 2),
        ("ada", "paris", [], 1),
        ("ada", "will", ["spouse"], 1),
        ("will", "ada", ["spouse"], 1),
        ("will", "london", [], 1),
    ]
    assert query_rows(small, "SELECT relation, n_triples, n_aligned FROM relation_coverage") == [
        ("born_in", 1, 1),
        ("knows", 1, 0),
        ("lived_in", 1, 1),
        ("spouse", 1, 1),
    ]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Nobody is here.", "No name matched"),
        ("Paris and London.", "No triple aligned"),
        ("Ada Lovelace of London.", r"Too few examples for these relations: born_in \(1\)"),
    ],
)
def test_a_run_that_finds_nothing_says_why(small, text, reason):
    (small.path / "corpus/b.jsonl").unlink()
    write_file(small.path / "corpus/a.txt", text)
    write_file(small.path / "factmill.toml", "[model]\nteacher = ''")
    with pytest.raises(InputError, match=reason):
        small.run()
    assert query_rows(small, "SELECT status, n_documents FROM runs") == [("failed", 1)]
    assert small.run(train=False).notes[0].startswith(reason[:15])


def test_a_kb_may_start_with_no_triples(small):
    write_file(small.path / "kb/triples.csv", "head,relation,tail\n")
    assert small.run(train=False).counts["n_mentions"] == 5
