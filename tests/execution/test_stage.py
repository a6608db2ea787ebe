import pytest

from factmill.execution import stage as runner
from factmill.execution.job import Job
from factmill.execution.stage import Stage, is_stale
from factmill.layout import Layout
from factmill.settings import Settings


@pytest.fixture
def job(tmp_path):
    (tmp_path / ".factmill").mkdir()
    return Job(Layout(tmp_path), Settings())


def test_a_stage_runs_again_when_its_fingerprint_or_an_input_changes(job):
    calls = []
    first = Stage(lambda _, x: calls.append(x), "first", fingerprint=lambda _job, _store, x: x)
    second = Stage(lambda _: calls.append("second"), "second", ("first",), lambda *_: None)
    for value in (1, 1, 2):
        first(job, value)
        second(job)
    assert calls == [1, "second", 2, "second"]
    first(job, 1)
    first(job, 2)
    assert is_stale(second, job)
    assert calls[4:] == [1, 2]


def test_a_failed_stage_is_stale_for_the_fingerprint_on_which_it_last_finished(job):
    stage = Stage(lambda _, x: 1 / x, "test", fingerprint=lambda _job, _store, x: x)
    assert (stage(job, 1), stage(job, 1)) == (1, None)
    with pytest.raises(ZeroDivisionError):
        stage(job, 0)
    assert stage(job, 1) == 1


def test_only_a_change_of_code_discards_incremental_results(job, monkeypatch):
    def add_phrase(job, phrase):
        with job.open_store() as store:
            store.execute("INSERT INTO phrases (phrase) VALUES ($phrase)", phrase=phrase)
            return store.count_rows("phrases")

    stage = Stage(add_phrase, "test", (), lambda _job, _store, x: x, "side/forget_phrases")
    assert [stage(job, phrase) for phrase in "abb"] == [1, 2, None]
    monkeypatch.setattr(runner, "get_code_fingerprint", lambda *_: "edited")
    assert [stage(job, phrase) for phrase in "bbc"] == [1, None, 2]
