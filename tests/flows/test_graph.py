import pytest
from prefect import flow, get_client
from prefect.client.schemas.filters import ArtifactFilter

from factmill import FactmillError
from factmill.execution.stage import Stage
from factmill.flows import graph
from factmill.progress import create_progress_bar


def read_artifacts(state):
    run_filter = ArtifactFilter(flow_run_id={"any_": [state.state_details.flow_run_id]})
    with get_client(sync_client=True) as client:
        return {item.type: item for item in client.read_artifacts(artifact_filter=run_filter)}


@pytest.mark.parametrize(
    ("cause", "attempt_count"), [(ConnectionRefusedError(), 3), (ValueError(), 1)]
)
def test_only_network_errors_are_retried(server, monkeypatch, cause, attempt_count):
    monkeypatch.setattr(graph, "RETRY_DELAY_SECONDS", [0, 0])
    attempts = []

    def stage(job):
        attempts.append(job)
        raise FactmillError("out of reach") from cause

    with pytest.raises(FactmillError, match="out of reach"):
        flow(lambda: graph.TaskGraph().run_task(Stage(stage, "test"), None), name="retrying")()
    assert len(attempts) == attempt_count


def test_a_long_stage_shows_its_progress(server, monkeypatch):
    monkeypatch.setattr(graph, "PROGRESS_INTERVAL_SECONDS", 0)

    def stage(job):
        with create_progress_bar("Linking", 4, "documents") as bar:
            bar.update(1)
            bar.update(2)

    state = flow(lambda: graph.TaskGraph().run_task(Stage(stage, "test"), None), name="slow")(
        return_state=True
    )
    artifact = read_artifacts(state)["progress"]
    assert (artifact.description, artifact.data) == ("Linking", 75)


def test_a_wrong_login_is_explained(small, server, monkeypatch):
    monkeypatch.setenv("PREFECT_API_AUTH_STRING", "factmill:mistyped")
    with pytest.raises(FactmillError, match="refuses the login"):
        small.run()
