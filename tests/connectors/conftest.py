import sqlite3
from contextlib import closing

import pytest

from tests.connectors.servers import PASSWORD, PostgresServer, find_executable
from tests.curation.rule_workspace import RuleWorkspace
from tests.helpers import write_file

TABLES = """
    CREATE TABLE entities (id TEXT, name TEXT, type TEXT);
    INSERT INTO entities VALUES
        ('ada', 'Ada Lovelace', 'person'), ('will', 'William King', 'person'),
        ('dickens', 'Charles Dickens', 'person'), ('london', 'London', 'city'),
        ('portsmouth', 'Portsmouth', 'city'), ('paris', 'Paris', 'city');
    CREATE TABLE relations (id TEXT, "symmetric" BOOLEAN);
    INSERT INTO relations VALUES ('spouse', true);
    CREATE TABLE triples (head TEXT, relation TEXT, tail TEXT, score REAL, source TEXT);
    INSERT INTO triples (head, relation, tail)
    VALUES ('ada', 'born_in', 'london'), ('will', 'spouse', 'ada');
    CREATE TABLE documents (id TEXT, text TEXT);
    INSERT INTO documents VALUES
        ('a.txt', 'Ada Lovelace was born in London. She married William King.'),
        ('d.txt', 'Charles Dickens was born in Portsmouth.'), ('w.txt', 'William King saw Paris.')
"""


class ExternalDatabase:
    """A database with the same content as the files of a `RuleWorkspace`."""

    def __init__(self, url, connect):
        self.url, self.connect = url, connect
        self(TABLES)

    def __call__(self, statements):
        with closing(self.connect()) as connection:
            for statement in statements.split(";"):
                cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None


@pytest.fixture(scope="session")
def postgres_server():
    if not find_executable("initdb"):
        pytest.skip("PostgreSQL is not installed (apt-get install postgresql)")
    with PostgresServer.run_temporary() as server:
        yield server


@pytest.fixture
def postgres(postgres_server, monkeypatch):
    postgres_server.start()
    for role in ("KB", "CORPUS", "WRITE_BACK"):
        monkeypatch.setenv(f"FACTMILL_{role}_LOGIN", f"mill:{PASSWORD}")
    url = postgres_server.create_database()
    return ExternalDatabase(url, lambda: postgres_server.connect(url))


@pytest.fixture
def sqlite(tmp_path):
    path = tmp_path / "my #1 100%.db"
    return ExternalDatabase(
        f"sqlite:///{path}", lambda: sqlite3.connect(path, isolation_level=None)
    )


@pytest.fixture(params=["postgres", "sqlite"])
def database(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def create_workspace(tmp_path):
    """A factory for workspaces that contain only factmill.toml."""

    def create(settings, name="workspace"):
        write_file(tmp_path / name / "factmill.toml", settings)
        (tmp_path / name / ".factmill").mkdir(exist_ok=True)
        return RuleWorkspace(tmp_path / name)

    return create
