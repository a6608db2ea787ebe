"""An update scores again only the pairs that a change concerns, and misses none."""

import random

import pytest

from factmill.sql.store import Store
from factmill.tasks.score.stage import score
from tests.flows.edits import Editor
from tests.helpers import (
    SCORE_STAGES,
    assert_tables_equal,
    build_job,
    run_stages,
)


def test_after_each_small_change_few_pairs_are_scored_and_all_scores_are_right(
    trained, monkeypatch, reused_stores
):
    editor = Editor(trained.path, random.Random(0))
    job, run, shares = build_job(trained), Store.run, []

    def record_call(store, name, **values):
        run(store, name, **values)
        if name == "score/keep":
            shares.append(store.count_rows("fresh_scores") / store.count_rows("scores"))

    def read_scores():
        with job.open_store() as store:
            return {"scores": store.query("FROM scores").fetchall()}

    monkeypatch.setattr(Store, "run", record_call)
    for edit in ("add_triple", "remove_triple", "add_document", "delete_document", "record"):
        getattr(editor, f"edit_{edit}")()
        run_stages(trained, SCORE_STAGES)
        updated = read_scores()
        assert shares[-1] < 0.5, edit
        with job.open_store() as store:
            store.execute("DELETE FROM stamps WHERE name IN ('score', 'blend rules')")
        score(job)
        assert shares[-1] == pytest.approx(1)
        assert_tables_equal(updated, read_scores())
