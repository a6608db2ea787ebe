"""Closed streams, closed pipes and Ctrl-C give the right exit status and no traceback."""

import os
import signal
import subprocess
from functools import partial

import pytest

from factmill import Workspace
from factmill.cli.main import main
from tests.helpers import build_command, build_serverless_environment, run_subprocess


@pytest.fixture
def workspace_path(tmp_path):
    return Workspace.init(tmp_path / "empty").path


def test_status_works_without_standard_output(workspace_path):
    result = run_subprocess("status", "-w", workspace_path, preexec_fn=partial(os.close, 1))
    assert (result.returncode, result.stderr) == (0, "")


def test_run_works_without_standard_error(small_migrated):
    result = run_subprocess(
        "run",
        "--no-train",
        "-w",
        small_migrated.path,
        env=build_serverless_environment(),
        preexec_fn=partial(os.close, 2),
    )
    assert (result.returncode, "Documents" in result.stdout) == (0, True)


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_closed_pipe_keeps_the_exit_status(workspace_path, unbuffered):
    read_end, write_end = os.pipe()
    os.close(read_end)
    with os.fdopen(write_end) as pipe:
        result = subprocess.run(
            build_command("status", "--max-age", "1s", "-w", workspace_path),
            stdout=pipe,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
            check=False,
        )
    assert (result.returncode, result.stderr) == (1, b"")


def test_an_interrupt_that_a_library_replaces_is_reported(workspace_path, monkeypatch, capsys):
    def train_until_interrupted(*_, **__):
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            raise RuntimeError("Query interrupted") from None

    monkeypatch.setattr(Workspace, "train", train_until_interrupted)
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert main(["train", "-w", str(workspace_path)]) == 130
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    assert "interrupted. The next run" in capsys.readouterr().err
