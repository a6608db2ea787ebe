"""PostgreSQL and SQLite as the KB, the corpus and the write-back target."""

import pytest

from factmill import FactmillError, InputError
from factmill.connectors import database as database_module
from factmill.connectors import postgres as postgres_module
from factmill.connectors.base import UnreachableError
from factmill.connectors.postgres import Postgres
from factmill.tasks.ingest.kb import ingest_kb
from factmill.tasks.publish.write_back import write_back
from tests.curation.rule_workspace import DICKENS_FACT, RuleWorkspace
from tests.helpers import (
    INGEST_STAGES,
    assert_tables_equal,
    copy_workspace,
    query_store,
    read_tables,
    run_stages,
    write_file,
)

pytestmark = pytest.mark.usefixtures("reused_stores")

WILL_FACT = ("will", "born_in", "paris")


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    for module in (database_module, postgres_module):
        monkeypatch.setattr(module, "BATCH_SIZE", 2)


def build_source_settings(database, extra_settings=""):
    return f"kb = '{database.url}'\ncorpus = '{database.url}'\n{extra_settings}"


def build_sink_settings(database, table):
    return f"[write_back]\ndatabase = '{database.url}'\ntable = '{table}'\n"


def ingest_and_query(workspace, query, **options):
    run_stages(workspace, INGEST_STAGES, **options)
    return query_store(workspace, query)


def test_database_equals_files_and_receives_accepted_facts(
    database, create_workspace, rule_workspace_directory
):
    files = RuleWorkspace(rule_workspace_directory)
    workspace = create_workspace(
        build_source_settings(database, build_sink_settings(database, "triples"))
    )
    workspace.run()
    assert_tables_equal(*({**read_tables(each), "documents": []} for each in (workspace, files)))
    assert workspace.fetch_rows("SELECT extracted_text FROM documents WHERE doc_id = 'w.txt'") == [
        ("William King saw Paris.",)
    ]

    workspace.accept(*DICKENS_FACT)
    database("DELETE FROM documents WHERE id = 'w.txt'; DELETE FROM triples WHERE head = 'will'")
    workspace.run()
    written_query = "SELECT head, tail, source FROM triples ORDER BY head"
    assert database(written_query) == [
        ("ada", "london", None),
        (*DICKENS_FACT[::2], "factmill:d.txt"),
    ]
    workspace.run()
    assert workspace.fetch_rows("SELECT head_id, origin FROM triples") == [
        ("ada", "kb"),
        (DICKENS_FACT[0], "accepted"),
    ]
    assert workspace.fetch_rows("SELECT doc_id FROM documents ORDER BY 1") == [
        ("a.txt",),
        ("d.txt",),
    ]
    workspace.reject(*DICKENS_FACT)
    workspace.reject("ada", "born_in", "london")
    write_back(workspace.build_job())
    assert database(written_query) == [("ada", "london", None)]


def test_each_input_is_a_table_or_a_query(database, create_workspace):
    database(
        'ALTER TABLE triples RENAME TO "My 100% links"; CREATE TABLE blocked (ip TEXT);'
        "CREATE TABLE Posts (n INTEGER, body TEXT, day DATE); INSERT INTO Posts VALUES "
        "(7, 'Ada <b>wrote</b>.', '2024-01-31'), (NULL, 'No id.', NULL), (8, NULL, NULL)"
    )
    settings = """
        [columns]
        id = 'n'
        text = 'Body'
        date = 'day'
        [tables]
        triples = 'my 100% links'
        aliases = "select id, 'Boz' AS alias FROM entities WHERE name LIKE '%Dickens' -- his;"
        documents = 'POSTS'
    """
    with pytest.raises(InputError, match=r"no column is named alias.*tables\.blocked"):
        ingest_and_query(create_workspace(build_source_settings(database, settings)), "SELECT 1")
    workspace = create_workspace(build_source_settings(database, settings + "blocked = false"))
    texts = "SELECT doc_id, text, date::TEXT FROM documents JOIN contents USING (content_id)"
    assert ingest_and_query(workspace, texts) == [("7", "Ada wrote.", "2024-01-31")]
    assert query_store(workspace, "SELECT entity_id FROM aliases WHERE alias = 'Boz'") == [
        ("dickens",)
    ]
    assert query_store(workspace, "SELECT count(*) FROM triples") == [(2,)]
    assert query_store(workspace, "SELECT line FROM unreadable ORDER BY 1") == [(2,), (3,)]
    stamps = query_store(workspace, "FROM stamps ORDER BY ALL")
    assert ingest_and_query(workspace, "FROM stamps ORDER BY ALL") == stamps


def test_invalid_settings_are_reported_and_change_nothing(database, create_workspace):
    before = ingest_and_query(
        create_workspace(build_source_settings(database)), "FROM records ORDER BY ALL"
    )
    query = "triples = 'SELECT head, relation, tail FROM triples'"
    sink_settings = build_sink_settings(database, "triples")
    for settings, message in {
        "[tables]\ntriples = 'nonesuch'": "nonesuch",
        "[tables]\ndocuments = 'SELECT text FROM documents'": "no column is named id",
        "[tables]\ndocuments = 'SELECT * FROM documents LIMIT 0'": "holds no documents",
        "[tables]\nentities = false": "no longer lists entities",
        f"[tables]\n{query}\n{sink_settings}": "Select its column source",
    }.items():
        with pytest.raises(InputError, match=f"(?s){message}.*Nothing was changed|{message}.*too"):
            ingest_and_query(
                workspace := create_workspace(build_source_settings(database, settings)), "SELECT 1"
            )
        assert query_store(workspace, "FROM records ORDER BY ALL") == before


def test_small_deletion_applies_and_mass_deletion_is_held(database, create_workspace):
    rows = ", ".join(f"('n{n:02}', 'Note {n}.')" for n in range(37))
    database(f"INSERT INTO documents VALUES {rows}")
    workspace, count = (
        create_workspace(build_source_settings(database)),
        "SELECT count(*) FROM documents",
    )
    assert ingest_and_query(workspace, count) == [(40,)]
    database("DELETE FROM documents WHERE id LIKE 'n3%'")
    assert ingest_and_query(workspace, count) == [(33,)]
    database("DELETE FROM documents WHERE id LIKE 'n%'")
    assert ingest_and_query(workspace, count) == [(33,)]
    assert ingest_and_query(workspace, count, allow_deletions=True) == [(3,)]


def test_workspaces_share_a_table_and_a_failure_writes_nothing(
    database, rule_workspace_directory, tmp_path
):
    database(
        "CREATE TABLE \"100% true\" (head TEXT, relation TEXT, tail TEXT CHECK (tail <> 'london'), "
        "score NUMERIC(3, 2), source TEXT, tail_date DATE, note TEXT)"
    )
    table = 'SELECT head, CAST(score * 10 AS INTEGER), note FROM "100% true" ORDER BY head'
    first, second = (
        copy_workspace(RuleWorkspace(rule_workspace_directory), tmp_path / name)
        for name in ("one", "other")
    )
    for workspace, triple in ((first, DICKENS_FACT), (second, WILL_FACT)):
        write_file(workspace.path / "factmill.toml", build_sink_settings(database, "100% true"))
        workspace.accept(*triple)
        write_back(workspace.build_job())
    database("UPDATE \"100% true\" SET note = 'mine'")
    first.accept(*WILL_FACT)
    first.score = 0.5
    first.run()
    assert database(table) == [("dickens", 5, "mine"), ("will", 9, "mine")]

    first.reject(*DICKENS_FACT)
    first.reject(*WILL_FACT)
    first.accept("will", "born_in", "london")
    with pytest.raises(FactmillError, match=r"(?si)check.*Nothing was written back"):
        write_back(first.build_job())
    assert database(table) == [("dickens", 5, "mine"), ("will", 9, "mine")]
    first.reject("will", "born_in", "london")
    write_back(first.build_job())
    assert database(table) == [("will", 9, "mine")]


def test_a_missing_table_is_made_with_typed_values(database, create_workspace):
    database("INSERT INTO triples (head, relation, tail) VALUES ('ada', 'born_on', '1815-12-10')")
    workspace = create_workspace(
        build_source_settings(database, build_sink_settings(database, "new"))
    )
    workspace.run()
    workspace.accept("dickens", "born_on", "7 February 1812")
    for _ in range(2):
        assert write_back(workspace.build_job()) is None
        selected = database("SELECT head_name, CAST(tail_date AS TEXT) FROM new")
        assert selected == [("Charles Dickens", "1812-02-07")]


def test_an_sqlite_file_needs_no_url_and_a_missing_one_is_not_made(
    sqlite, create_workspace, tmp_path
):
    sqlite("INSERT INTO documents VALUES ('bad', CAST(x'41ff' AS TEXT))")
    path = sqlite.url.removeprefix("sqlite:///")
    workspace = create_workspace(f"kb = '{path}'\ncorpus = 'sqlite://{path}'")
    assert ingest_and_query(workspace, "SELECT key FROM unreadable") == [("bad",)]
    with pytest.raises(InputError, match=r"typo\.db does not exist"):
        ingest_kb(create_workspace("kb = 'sqlite:///typo.db'").build_job())
    assert not list(tmp_path.rglob("typo.db"))


def test_the_types_and_schemas_of_postgres(postgres, create_workspace):
    postgres(
        "CREATE SCHEMA crm; CREATE TABLE crm.notes (id UUID, text TEXT, date TIMESTAMPTZ, "
        "mentions JSONB, scan BYTEA); INSERT INTO crm.notes VALUES (gen_random_uuid(), 'Ada.', "
        """'2024-01-31 12:00', '[{"start": 0, "end": 3, "id": "ada"}]', 'x'),"""
        "(gen_random_uuid(), 'Ever.', 'infinity', NULL, NULL);"
        "ALTER TABLE entities ALTER type TYPE TEXT[] USING ARRAY[type, 'thing']"
    )
    workspace = create_workspace(
        build_source_settings(postgres, "[tables]\ndocuments = 'crm.notes'")
    )
    selected = (
        "SELECT date::TEXT, given[1].entity_id FROM documents JOIN contents USING (content_id)"
    )
    assert ingest_and_query(workspace, f"{selected} ORDER BY text") == [
        ("2024-01-31", "ada"),
        (None, None),
    ]
    types = query_store(workspace, "SELECT types FROM kb_entities WHERE entity_id = 'ada'")
    assert types == [(["person", "thing"],)]


def test_postgres_enum_arrays_numbers_and_bc_dates(postgres, create_workspace):
    postgres(
        "CREATE TYPE role AS ENUM ('person', 'a, b');"
        "ALTER TABLE entities ALTER type TYPE role[] USING ARRAY['person', 'a, b']::role[];"
        "CREATE VIEW numbers AS SELECT 'ada' head, 'r' relation, 118.691 tail;"
        "CREATE VIEW dates AS SELECT 'ada' head, 'r' relation, DATE '0044-03-15 BC' tail"
    )
    for view, expected in (("numbers", "number:118.691"), ("dates", "date:-0043-03-15")):
        settings = f"[tables]\ntriples = '{view}'\n[passages]\nlanguage = 'de'"
        workspace = create_workspace(build_source_settings(postgres, settings), view)
        assert ingest_and_query(workspace, "SELECT tail_id FROM triples") == [
            (f"value:{expected}",)
        ]
    types = query_store(workspace, "SELECT types FROM kb_entities WHERE entity_id = 'ada'")
    assert types == [(["a, b", "person"],)]


def test_server_failure_raises_and_loses_no_data(
    postgres, postgres_server, create_workspace, monkeypatch
):
    workspace = create_workspace(
        build_source_settings(postgres, build_sink_settings(postgres, "triples"))
    )
    workspace.run()
    before, iter_batches = read_tables(workspace), Postgres.iter_batches

    def iter_then_stop(self, query):
        for batch in iter_batches(self, query):
            yield batch
            if "documents" in query:
                postgres_server.stop()

    with monkeypatch.context() as patch:
        patch.setattr(Postgres, "iter_batches", iter_then_stop)
        for _ in ("in the middle of a reply", "while it is down"):
            with pytest.raises(UnreachableError, match="Nothing was changed"):
                workspace.run(allow_deletions=True)
    assert workspace.status().last_run.status == "failed"
    assert any("Connection refused" in problem for problem in workspace.check().problems)
    assert_tables_equal(read_tables(workspace), before)
    assert query_store(workspace, "SELECT count(*) FROM documents") == [(3,)]

    postgres_server.start()
    workspace.accept(*DICKENS_FACT)
    with monkeypatch.context() as patch:
        patch.setattr(
            Postgres, "commit", lambda self: (postgres_server.stop(), self.connection.commit())
        )
        with pytest.raises(UnreachableError, match="Nothing was written back"):
            write_back(workspace.build_job())
    postgres_server.start()
    written_query = "SELECT head FROM triples WHERE source IS NOT NULL"
    assert postgres(written_query) == []
    workspace.run()
    assert postgres(written_query) == [("dickens",)]
