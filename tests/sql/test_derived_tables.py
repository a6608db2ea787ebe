import pytest

from factmill.sql.declarations import list_derived_tables
from factmill.sql.store import Store

TABLES = """
    CREATE OR REPLACE TABLE labels AS
    FROM (VALUES ('a', 'r', 'b', 'train'), ('b', 'r', 'c', 'test'))
        AS t(head_id, relation, tail_id, split);
    CREATE OR REPLACE TABLE triples AS SELECT * EXCLUDE split FROM labels;
    CREATE OR REPLACE TABLE spelled_values AS SELECT *, tail_id AS spelled_id FROM triples LIMIT 0;
    CREATE OR REPLACE TABLE relations AS SELECT 'r' AS relation, false AS is_symmetric;
    CREATE OR REPLACE TABLE instances AS SELECT 'p' AS passage_id, head_id, tail_id FROM labels;
    INSERT INTO passage_entities (passage_id, entity_id) VALUES ('p', 'b');
"""


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "work.duckdb") as store:
        store.execute(TABLES)
        yield store


def count_edges(store, *, with_test):
    """`local_edges` does not take `with_test`, but its input `edges` does."""
    store.build_table("local_edges", instances="instances", relations=["r"], with_test=with_test)
    return store.count_rows("local_edges")


def test_a_table_is_rebuilt_when_the_parameters_of_an_input_change(store):
    assert [count_edges(store, with_test=flag) for flag in (True, False, True)] == [2, 1, 2]


def test_a_table_is_reused_until_an_input_is_written(store):
    count_edges(store, with_test=True)
    store.connection.execute("DELETE FROM labels")  # The store does not see this write.
    assert count_edges(store, with_test=True) == 2
    store.insert("labels", [("a", "r", "b", "train")])
    assert count_edges(store, with_test=True) == 1
    store.execute("DELETE FROM labels")
    assert count_edges(store, with_test=True) == 0


def test_a_table_is_rebuilt_after_a_rollback(store):
    def build_and_fail():
        with store.transaction():
            count_edges(store, with_test=False)
            raise ZeroDivisionError

    count_edges(store, with_test=True)
    with pytest.raises(ZeroDivisionError):
        build_and_fail()
    assert count_edges(store, with_test=False) == 1


def test_a_parameter_is_never_inherited_from_an_earlier_build(store):
    count_edges(store, with_test=True)
    with pytest.raises(TypeError, match=r"edges needs \['with_test'\]"):
        store.build_table("paths", instances="instances", relations=["r"])


def test_a_table_that_the_caller_made_is_a_snapshot(store):
    store.run("score/kb_graph", relations=["r"], with_test=True)
    store.execute("DELETE FROM labels")
    assert count_edges(store, with_test=True) == 2


def test_staging_tables_and_lasting_tables_are_not_derived():
    assert not {"new_records", "gold", "triples", "signatures"} & list_derived_tables().keys()
