import pytest

from factmill.tasks.pipeline import APPLY, PREPARE, STAGES, gather_facts
from tests.helpers import (
    assert_tables_equal,
    build_job,
    query_rows,
    query_store,
    read_tables,
    run_stages,
)

BEST_SCORE = "SELECT max(score) FROM facts"
CACHED_STAGES = [stage.name for stage in STAGES if stage.fingerprint]
# By stage: a change to its incremental results, which only recomputing them undoes.
CORRUPTIONS = {
    "link": "DELETE FROM names_found",
    "score": "UPDATE scores SET score = score / 2",
    "facts": "UPDATE excerpts SET text = 'old'",
}


def test_a_stage_comes_after_its_inputs():
    names = [stage.name for stage in STAGES]
    assert len(set(names)) == len(names)
    for index, stage in enumerate(STAGES):
        assert set(stage.inputs) <= set(names[:index])


@pytest.mark.parametrize("name", CACHED_STAGES)
def test_a_deleted_stamp_recomputes_its_stage_and_the_later_ones(trained, name, reused_stores):
    def read_stamps():
        with build_job(trained).open_store() as store:
            return {key: store.get_fingerprint(key) for key in [*CACHED_STAGES, "publish"]}

    tables, before = read_tables(trained), read_stamps()
    with build_job(trained).open_store() as store:
        store.execute(CORRUPTIONS.get(name, ""))
        store.execute("DELETE FROM stamps WHERE name = $name", name=name)
    if name == "score":
        # Without the stage, the corrupted scores reach the facts.
        run_stages(trained, [gather_facts])
        best_score = query_store(trained, BEST_SCORE)[0][0]
        assert 2 * best_score == pytest.approx(query_rows(trained, BEST_SCORE)[0][0])
    trained.run()
    after = read_stamps()
    recomputed = [key for key in before if before[key] != after[key]]
    assert recomputed == [*CACHED_STAGES[CACHED_STAGES.index(name) :], "publish"]
    assert_tables_equal(read_tables(trained), tables)
    run_stages(trained, PREPARE + APPLY)
    assert read_stamps() == after
