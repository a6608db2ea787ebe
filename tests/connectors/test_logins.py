import pytest
from prefect import get_client
from prefect.blocks.system import Secret
from prefect.logging.handlers import APILogWorker

from factmill import InputError, Workspace
from factmill.settings import load_settings
from factmill.tasks.ingest.kb import ingest_kb
from tests.connectors.servers import PASSWORD


@pytest.mark.parametrize(
    "settings",
    [
        "kb = 'postgresql://me:hunter2@localhost/kb'",
        "kb = 'postgresql+psycopg2://me:a/hunter2?@localhost:5432/kb'",
        "corpus = 'postgres://localhost/kb?password=hunter2'",
        "corpus = 'host=localhost password=hunter2'",
        "kb = 'https://hunter2@localhost/sparql'",
        "kb = ['mysql://me:hunter2@localhost/kb']",
        "[write_back]\ndatabase = 'mysql://localhost/hunter2'",
        "[logins]\nkb = 'me:hunter2'",
    ],
)
def test_credentials_or_unknown_url_in_settings_are_rejected_unquoted(settings, create_workspace):
    with pytest.raises(InputError, match="Settings to correct") as raised:
        load_settings(create_workspace(settings).path / "factmill.toml")
    assert "hunter2" not in str(raised.value)


def test_postgres_accepts_pgpassword(postgres, create_workspace, monkeypatch):
    job = create_workspace(f"kb = '{postgres.url}?user=mill'").build_job()
    monkeypatch.delenv("FACTMILL_KB_LOGIN")
    with pytest.raises(InputError, match=r"refuses the login.*FACTMILL_KB_LOGIN"):
        ingest_kb(job)
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    ingest_kb(job)
    with job.open_store() as store:
        assert store.count_rows("triples") == 2


def test_a_login_from_a_block_is_stored_nowhere(
    postgres, create_workspace, server, monkeypatch, capfd
):
    Secret(value=f"mill:{PASSWORD}").save("kb-login", overwrite=True)
    settings = f"kb = '{postgres.url}'\ncorpus = '{postgres.url}'\n[logins]\nkb = 'kb-login'\n"
    subject = Workspace(
        create_workspace(settings + f"[write_back]\ndatabase = '{postgres.url}'").path
    )
    monkeypatch.delenv("FACTMILL_KB_LOGIN")
    assert subject.run(train=False).counts["n_triples"] == 2
    monkeypatch.setenv("FACTMILL_CORPUS_LOGIN", "mill:s3cr-but-wrong")
    with pytest.raises(InputError, match="refuses the login"):
        subject.run(train=False)

    APILogWorker.drain_all()
    with get_client(sync_client=True) as client:
        routes = ("/logs/filter", "/artifacts/filter", "/flow_runs/filter", "/task_runs/filter")
        sort_orders = ("TIMESTAMP_DESC", "CREATED_DESC", *["EXPECTED_START_TIME_DESC"] * 2)
        recorded = "".join(
            client.request("POST", route, json={"sort": order}).text
            for route, order in zip(routes, sort_orders, strict=True)
        )
    assert "refuses the login" in recorded
    assert "s3cr" not in recorded + "".join(capfd.readouterr())
    files = [path for path in subject.path.rglob("*") if path.is_file()]
    assert [path for path in files if b"s3cr" in path.read_bytes()] == []
    with pytest.raises(InputError, match="'nonesuch'"):
        ingest_kb(create_workspace(settings.replace("kb-login", "nonesuch")).build_job())
