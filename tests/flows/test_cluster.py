"""Linking and scoring on a real Dask cluster on loopback."""

import os
import signal

import dask
import pytest
from distributed import LocalCluster

from factmill import FactmillError
from factmill.flows import graph
from factmill.flows.hosting import cluster as dask_shards
from factmill.sql.store import Store
from factmill.tasks.link import stage as link
from factmill.text_models import passage_model
from tests.helpers import assert_tables_equal, copy_workspace, read_tables


def set_scheduler_address(workspace, address):
    path = workspace.path / "factmill.toml"
    path.write_text(f"dask_scheduler = '{address}'\n{path.read_text()}")


def start_local_cluster(n_workers, directory):
    return LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
        local_directory=str(directory),
        silence_logs=100,
    )


def test_two_workers_give_the_tables_of_one_process_even_if_one_is_killed(
    trained, fork_server, server, tmp_path, monkeypatch
):
    distributed = copy_workspace(trained, tmp_path / "distributed")
    monkeypatch.setattr(link, "BATCH_SIZE", 20)
    monkeypatch.setattr(passage_model, "BATCH_SIZE", 15)
    append, stored = Store.append, []
    with (
        dask.config.set({"distributed.worker.multiprocessing-method": "forkserver"}),
        start_local_cluster(2, tmp_path) as cluster,
        cluster.get_client() as client,
    ):
        killed_pid = min(client.run(os.getpid).values())

        def append_and_kill(store, table, rows):
            append(store, table, rows)
            stored.append(table)
            if table == "scored" and stored.count(table) == 2:
                os.kill(killed_pid, signal.SIGKILL)

        monkeypatch.setattr(Store, "append", append_and_kill)
        set_scheduler_address(distributed, cluster.scheduler_address)
        distributed.run(rebuild=True)
        client.wait_for_workers(2)
        assert killed_pid not in client.run(os.getpid).values()
    assert min(stored.count("linked"), stored.count("scored")) > 6
    assert_tables_equal(read_tables(distributed), read_tables(trained))
    assert not (distributed.path / ".factmill/shards").exists()


def test_an_empty_or_unreachable_cluster_raises_a_clear_error(small, server, tmp_path, monkeypatch):
    monkeypatch.setattr(dask_shards, "TIMEOUT_SECONDS", 1)
    monkeypatch.setattr(graph, "RETRY_DELAY_SECONDS", [0])
    (small.path / "factmill.toml").touch()
    with start_local_cluster(0, tmp_path) as cluster:
        set_scheduler_address(small, cluster.scheduler_address)
        with pytest.raises(FactmillError, match="has no workers"):
            small.run(train=False)
    with pytest.raises(FactmillError, match="does not answer"):
        small.run(train=False)
