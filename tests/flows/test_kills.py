"""Kills in every stage, and full disks. FACTMILL_TEST_SEEDS=5 makes the long version."""

import multiprocessing
import os
import random
import resource
import signal
import time
from functools import partial
from typing import NamedTuple

import duckdb
import pytest

from factmill import BusyError, FactmillError, Workspace
from factmill.execution.stage import run_stage
from factmill.flows.hosting import api
from factmill.storage.registry import CHECKPOINT
from factmill.tasks.pipeline import STAGES
from tests.flows.edits import Editor
from tests.helpers import (
    append_text,
    assert_tables_equal,
    bypass_prefect,
    copy_workspace,
    query_rows,
    read_tables,
    wait_until,
)
from tests.storage.released import extract_workspace, get_written_back

SEEDS = range(int(os.environ.get("FACTMILL_TEST_SEEDS", "1")))
# The stages that only a first run has, with about how many seconds each takes.
TRAINING_SECONDS = {"promote": 0.01, "train": 10}
FORGET_SECONDS = 0.2
UPDATE_STAGES = [stage.name for stage in STAGES if stage.name not in ("forget", *TRAINING_SECONDS)]
CHANGES = "SELECT fact_id, change, score FROM fact_changes"
PROCESSES = multiprocessing.get_context("forkserver")

pytestmark = pytest.mark.usefixtures("fork_server")


class Update(NamedTuple):
    seed: int
    edited: Workspace
    expected: Workspace
    stage_seconds: dict[str, float]


def run_and_report(path, rebuild, pipe, file_limit, last_stage):
    """Send each stage's name as it starts and None as it ends. Stop after `last_stage`."""
    from factmill.models.training import loop as training

    def run_reported_stage(stage, job, *arguments):
        pipe.send(stage.name)
        result = run_stage(stage, job, *arguments)
        pipe.send(None)
        if stage.name == last_stage:
            signal.raise_signal(signal.SIGSTOP)
        return result

    training.CHECKPOINT_SECONDS = 0.3
    api.has_api = lambda: True  # Otherwise a dry run ingests the files before their stages do.
    Workspace._start_prefect = lambda _: bypass_prefect(run_reported_stage)
    if file_limit:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))
    try:
        Workspace(path).run(rebuild=rebuild)
    except FactmillError as error:
        pipe.send(error)


def start_run(workspace, *, rebuild=False, file_limit=None, last_stage=None):
    receiver, sender = PROCESSES.Pipe(duplex=False)
    arguments = (workspace.path, rebuild, sender, file_limit, last_stage)
    process = PROCESSES.Process(target=run_and_report, args=arguments)
    process.start()
    sender.close()

    def iter_messages():
        try:
            while True:
                yield receiver.recv()
        except EOFError:
            process.join()

    return process, iter_messages()


def kill_in_stage(workspace, name, wait, *, rebuild=False):
    """Start a run, and send SIGKILL when the stage `name` has started and `wait` has returned."""
    process, messages = start_run(workspace, rebuild=rebuild, last_stage=name)
    try:
        assert name in messages
        wait()
    finally:
        process.kill()
        process.join()
    assert process.exitcode == -9


def sleep_randomly(rng, max_seconds):
    time.sleep(rng.uniform(0, max_seconds))


def measure_stage_seconds(workspace):
    """Run `workspace` to its end, and return the duration of each stage."""
    process, messages = start_run(workspace)
    events = [(message, time.monotonic()) for message in messages]
    assert process.exitcode == 0
    intervals = zip(events[::2], events[1::2], strict=True)
    return {stage: end - start for (stage, start), (_, end) in intervals}


def assert_next_run_equals(workspace, expected):
    workspace.run()
    assert_tables_equal(read_tables(workspace), read_tables(expected))
    assert_tables_equal(
        {"log": query_rows(workspace, CHANGES)}, {"log": query_rows(expected, CHANGES)}
    )
    assert not query_rows(workspace, "FROM runs WHERE status NOT IN ('completed', 'interrupted')")


@pytest.fixture(scope="module", params=SEEDS)
def update(request, trained_directory, tmp_path_factory):
    """An edited workspace, its copy after an uninterrupted run, and that run's stage durations."""
    directory = tmp_path_factory.mktemp("update")
    edited = copy_workspace(Workspace(trained_directory), directory / "edited")
    edited.accept(*edited.facts()[["head_id", "relation", "tail_id"]].iloc[0])
    append_text(edited.path / "factmill.toml", "[write_back]\ndatabase = 'mine.duckdb'\n")
    duckdb.connect(edited.path / "mine.duckdb").close()
    editor = Editor(edited.path, random.Random(request.param))
    editor.apply_random_edits(15)
    editor.edit_relation()
    expected = copy_workspace(edited, directory / "expected")
    seconds = measure_stage_seconds(expected) | {"forget": FORGET_SECONDS}
    return Update(request.param, edited, expected, seconds)


@pytest.mark.parametrize("names", [["forget"], UPDATE_STAGES], ids=["rebuild", "update"])
def test_a_kill_in_each_stage_of_an_update_loses_nothing(update, tmp_path, names):
    """Each run resumes the stage in which the last was killed, and is killed in the next stage."""
    rng, rebuild = random.Random(update.seed), "forget" in names or update.seed % 5 == 4
    workspace = copy_workspace(update.edited, tmp_path / "it's [a] copy, 100%")
    before, after = read_tables(workspace), read_tables(update.expected)
    for name in names:
        print("Killing in", name)
        wait = partial(sleep_randomly, rng, update.stage_seconds[name])
        kill_in_stage(workspace, name, wait, rebuild=rebuild and name == names[0])
        is_published = len(query_rows(workspace, "FROM runs")) > 1
        assert_tables_equal(read_tables(workspace), after if is_published else before)
    assert_next_run_equals(workspace, update.expected)
    assert get_written_back(workspace) == get_written_back(update.expected) != []


@pytest.mark.parametrize("seed", SEEDS)
def test_a_kill_in_a_first_run_loses_nothing(example_directory, trained_directory, tmp_path, seed):
    """The first kill follows a checkpoint. The second is in promotion, or with an odd `seed` at a
    random time in the resumed training."""
    workspace = copy_workspace(Workspace(example_directory), tmp_path / "killed")

    def has_checkpoint():
        return any(workspace.path.glob(f".factmill/models/*/{CHECKPOINT}"))

    name = list(TRAINING_SECONDS)[seed % 2]
    kills = [
        ("train", partial(wait_until, has_checkpoint)),
        (name, partial(sleep_randomly, random.Random(seed), TRAINING_SECONDS[name])),
    ]
    for name, wait in kills:
        kill_in_stage(workspace, name, wait)
        assert not (workspace.path / "facts.duckdb").exists()
    assert_next_run_equals(workspace, Workspace(trained_directory))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_kill_in_a_model_upgrade_loses_nothing(tmp_path, seed):
    """The stage has work only in a workspace of an earlier release."""
    workspace = extract_workspace("format7.tar.xz", tmp_path)
    expected = copy_workspace(workspace, tmp_path / "expected")
    seconds = measure_stage_seconds(expected)["upgrade"]
    kill_in_stage(workspace, "upgrade", partial(sleep_randomly, random.Random(seed), seconds))
    workspace.run()
    assert_tables_equal(read_tables(workspace), read_tables(expected))


def test_a_failed_write_leaves_the_last_run_intact(update, tmp_path):
    """Each run resumes from the last failure, and fails at a later write."""
    workspace = copy_workspace(update.edited, tmp_path / "limited")
    before = read_tables(workspace)
    for file_limit in (100, 20_000, 1_500_000):
        *_, error = start_run(workspace, file_limit=file_limit)[1]
        assert "could not be read or written" in str(error)
        assert read_tables(workspace) == before
    workspace.run()
    assert_tables_equal(read_tables(workspace), read_tables(update.expected))


def test_a_second_writer_reports_the_lock_holder_or_waits(trained):
    process, messages = start_run(trained)
    next(messages)
    os.kill(process.pid, signal.SIGSTOP)
    try:
        with pytest.raises(BusyError, match=f"`factmill run`, process {process.pid}"):
            trained.run()
        assert trained.status().last_run.status == "running"
    finally:
        os.kill(process.pid, signal.SIGCONT)
    trained.run(wait=True)
    process.join()
    assert query_rows(trained, "SELECT status FROM runs") == [("completed",)] * 3
