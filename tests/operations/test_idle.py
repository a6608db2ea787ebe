from datetime import timedelta

import pytest

from factmill import Workspace
from tests.helpers import append_text, assert_tables_equal, query_rows, read_tables, write_file


class ServerStartedError(Exception):
    pass


@pytest.fixture
def serverless(trained, monkeypatch):
    def raise_server_started(_workspace):
        raise ServerStartedError

    monkeypatch.setattr(Workspace, "_start_prefect", raise_server_started)
    return trained


def test_a_run_with_nothing_to_do_is_logged_without_a_server(serverless: Workspace):
    before = read_tables(serverless)
    summary = serverless.run()
    assert (summary.changes, summary.counts["n_encoded"]) == ({}, 0)
    assert_tables_equal(read_tables(serverless), before)
    status = serverless.status(max_age=timedelta(hours=1))
    assert status.ok
    assert status.last_good_run.run_id == summary.run_id
    assert query_rows(serverless, "SELECT count(*), max(run_id) FROM runs") == [(2, summary.run_id)]


@pytest.mark.parametrize(
    "change",
    [
        lambda workspace: write_file(workspace.path / "corpus/new.txt", "A new text."),
        lambda workspace: append_text(
            workspace.path / "factmill.toml", "[facts]\nmin_score = 0.5\n"
        ),
        lambda workspace: workspace.reject(
            *query_rows(workspace, "SELECT head_id, relation, tail_id FROM facts")[0]
        ),
        lambda workspace: (workspace.path / "kb").rename(workspace.path / "moved"),
    ],
)
def test_any_work_or_error_is_left_to_the_flow(serverless, change):
    change(serverless)
    for _ in range(2):
        with pytest.raises(ServerStartedError):
            serverless.run()
    assert query_rows(serverless, "SELECT count(*) FROM runs") == [(1,)]
