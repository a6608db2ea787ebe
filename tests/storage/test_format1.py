"""A workspace of the first release opens whole, and goes on."""

import json

import pytest

from tests.helpers import query_rows
from tests.storage.released import CHANGES, extract_workspace, get_triples, get_written_back

ACCEPTED = [("charles-dickens", "born_in", "portsmouth"), ("sergey-brin", "founded", "google")]
REJECTED = ("tim-cook", "founded", "intel")


@pytest.fixture
def released(tmp_path):
    return extract_workspace("format1.tar.xz", tmp_path)


def test_it_is_read_and_reviewed_before_any_new_run(released):
    assert (get_triples(released, "accepted"), get_triples(released, "rejected")) == (
        ACCEPTED,
        [REJECTED],
    )
    assert list(released.models().state) == ["retired", "live"]
    assert released.status().ok
    assert released.explain(*ACCEPTED[0]).evidence
    released.accept(*REJECTED)
    released.export(path := released.path / "out.jsonl", since=released.status().last_run.run_id)
    assert [json.loads(line)["head"] for line in path.read_text().splitlines()] == ["tim-cook"]


def test_a_run_keeps_its_verdicts_history_models_and_rows(released):
    history, models = query_rows(released, CHANGES), released.models()
    runs = query_rows(released, "SELECT run_id, status, model_id, n_facts FROM runs")
    verdicts = (released.path / "reviews.jsonl").read_bytes()
    stored = "SELECT text_score FROM facts WHERE head_id = ? AND relation = ? AND tail_id = ?"
    ((text_score,),) = query_rows(released, stored, *ACCEPTED[0])

    assert released.run().model_id == models.model_id[1]
    assert (get_triples(released, "accepted"), get_triples(released, "rejected")) == (
        ACCEPTED,
        [REJECTED],
    )
    assert (released.path / "reviews.jsonl").read_bytes() == verdicts
    assert query_rows(released, CHANGES)[: len(history)] == history
    assert query_rows(released, "SELECT run_id, status, model_id, n_facts FROM runs")[:3] == runs
    assert released.models().equals(models)
    assert query_rows(released, stored, *ACCEPTED[0]) == [(pytest.approx(text_score, abs=1e-3),)]
    assert get_written_back(released) == ACCEPTED

    released.export(path := released.path / "out.jsonl", since=runs[-1][0])
    assert path.read_text() == ""
    released.reject(*ACCEPTED[0])
    assert released.rollback().model_id == models.model_id[0]
    assert get_written_back(released) == ACCEPTED[1:]
