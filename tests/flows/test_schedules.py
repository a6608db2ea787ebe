import os
import re
import signal
import subprocess

import httpx
import pytest

from factmill import FactmillError, InputError
from tests.helpers import (
    ROOT,
    build_command,
    build_serverless_environment,
    query_rows,
    run_subprocess,
    wait_until,
)


def is_healthy(url):
    try:
        return httpx.get(f"{url}/api/health").is_success
    except httpx.TransportError:
        return False


def read_task_inputs(api, flow_run_id):
    """Return the names of the tasks that each completed task waited for, by its name."""
    run_filter = {"flow_runs": {"id": {"any_": [flow_run_id]}}}
    runs = api.post("task_runs/filter", json=run_filter).json()
    names = {run["id"]: run["name"].rpartition("-")[0] for run in runs}
    return {
        names[run["id"]]: {names.get(item["id"]) for item in run["task_inputs"].get("wait_for", [])}
        for run in runs
        if run["state_type"] == "COMPLETED"
    }


def assert_run_is_shown(api, best_head):
    """The server records task runs and artifacts asynchronously."""
    wait_until(lambda: "Best new facts" in api.post("artifacts/filter").text)
    table, *_ = (item for item in api.post("artifacts/filter").json() if item["type"] == "table")
    assert best_head in table["data"]
    wait_until(lambda: "publish" in read_task_inputs(api, table["flow_run_id"]))
    inputs = read_task_inputs(api, table["flow_run_id"])
    assert inputs["link"] == {"ingest_kb", "ingest_corpus"}
    assert (inputs["relink"], inputs["score"]) == ({"align"}, {"align", "relink"})
    assert inputs["publish"] == {"match_aliases"}


def test_a_schedule_fires_shows_its_linked_stages_and_collapses_missed_runs(trained):
    """On factmill's own server. A run is due every second and takes longer, so most are missed."""
    first_run, best_head = trained.status().last_good_run, trained.facts()["head"][0]
    command = build_command("serve", "-w", trained.path, "--cron", "* * * * * *")
    environment = build_serverless_environment(PREFECT_RUNNER_POLL_FREQUENCY="1")
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            message = next(line for line in process.stderr if "page is" in line)
            url = re.search(r"http://127\.0\.0\.1:\d+", message)[0]
            wait_until(lambda: trained.status().last_good_run != first_run, interval_seconds=1)

            assert httpx.post(f"{url}/api/artifacts/filter").status_code == 401
            login = tuple((trained.path / ".factmill/prefect/serve/login").read_text().split(":"))
            with httpx.Client(base_url=f"{url}/api/", auth=login, timeout=60) as api:
                assert_run_is_shown(api, best_head)

                def has_collapsed():
                    completed = {"flow_runs": {"state": {"type": {"any_": ["COMPLETED"]}}}}
                    flow_run_count = api.post("flow_runs/count", json=completed).json()
                    return flow_run_count > len(query_rows(trained, "FROM runs")) - 1

                wait_until(has_collapsed, interval_seconds=1)
        finally:
            process.send_signal(signal.SIGTERM)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 0
    assert not is_healthy(url)


def test_a_worker_runs_a_deployment_from_prefect_yaml(trained, server, tmp_path):
    from prefect import get_client

    def run_prefect(*arguments):
        environment = os.environ | {"FACTMILL_WORKSPACE": str(trained.path)}
        result = run_subprocess(*arguments, module="prefect", env=environment, cwd=tmp_path)
        assert result.returncode == 0, result.stdout + result.stderr

    run_prefect("work-pool", "create", "factmill", "--type", "process")
    run_prefect("--no-prompt", "deploy", "--all", "--prefect-file", ROOT / "prefect.yaml")
    with get_client(sync_client=True) as client:
        assert client.read_deployment_by_name("factmill-retrain/monthly").schedules
        nightly = client.read_deployment_by_name("factmill-update/nightly")
        flow_run = client.create_flow_run_from_deployment(nightly.id)
        run_prefect("worker", "start", "--pool", "factmill", "--run-once")
        assert client.read_flow_run(flow_run.id).state.is_completed()
    assert len(query_rows(trained, "FROM runs WHERE status = 'completed'")) >= 2


def test_the_flow_can_be_a_subflow(trained, server):
    from prefect import flow

    from factmill.flows.update import update

    @flow
    def nightly():
        return update(trained.path).counts, trained.run().counts

    as_flow, as_method = nightly()
    assert as_flow == as_method
    assert as_flow["n_documents"] == 162


def test_a_bad_schedule_is_explained(small):
    with pytest.raises(InputError, match="is not a schedule"):
        small.serve("every night")


def test_a_named_server_that_is_down_is_explained(small, monkeypatch):
    import socket

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("PREFECT_API_URL", f"http://127.0.0.1:{closed.getsockname()[1]}/api")
        with pytest.raises(FactmillError, match="does not answer"):
            small.run()
