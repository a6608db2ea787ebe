"""The `factmill` command. Results go to standard output, all else to standard error."""

import argparse
import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence

from factmill import FactmillError, __version__
from factmill.cli import (
    check,
    create,
    entities,
    evaluate,
    explain,
    export,
    models,
    review,
    run,
    serve,
    sql,
    status,
    verdicts,
)
from factmill.terminal import escape_controls

# Importing torch and Prefect makes a million objects, which by default are scanned many times.
GC_THRESHOLD = 100_000


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="factmill",
        description="Fill the gaps in a knowledge base from text, with no labelling.",
        epilog="To see it work: factmill demo my-demo",
    )
    parser.add_argument("--version", action="version", version=f"factmill {__version__}")
    parser.add_argument("-w", "--workspace", default=".", help=argparse.SUPPRESS)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    pipeline_modules = (create, check, run, status, models, evaluate, serve)
    for module in (*pipeline_modules, sql, explain, review, verdicts, entities, export):
        module.register_commands(commands)
    return parser


def _skip_last_collection() -> None:
    """Skip garbage collection at exit, unless Triton is loaded and would report leaks."""
    if "triton" not in sys.modules:
        gc.freeze()


def _reopen_closed_streams() -> None:
    """Give each closed standard stream the null device, so that no other file gets its number."""
    for descriptor, (name, mode) in enumerate({"stdin": "r", "stdout": "w", "stderr": "w"}.items()):
        if getattr(sys, name) is None:
            _redirect_to_null(descriptor)
            setattr(sys, name, open(descriptor, mode, closefd=False))  # noqa: SIM115


def _redirect_to_null(descriptor: int) -> None:
    os.dup2(null_descriptor := os.open(os.devnull, os.O_RDWR), descriptor)
    os.set_inheritable(descriptor, True)
    if null_descriptor != descriptor:
        os.close(null_descriptor)


def _report_error(message: str) -> None:
    try:
        print(message, file=sys.stderr, flush=True)
    except BrokenPipeError:
        _redirect_to_null(sys.stderr.fileno())


def main(arguments: Sequence[str] | None = None) -> int:
    _reopen_closed_streams()
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(_skip_last_collection)
    options = build_parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Short output stays in the buffer, so a closed pipe cannot preempt the exit status.
        sys.stdout.reconfigure(errors="backslashreplace", write_through=False)
    logger = logging.getLogger("factmill")
    logger.handlers, logger.propagate = [logging.StreamHandler()], False
    logger.setLevel(logging.INFO)
    exit_status = 0
    try:
        exit_status = options.handler(options) or 0
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, closed the pipe. The flush at exit would fail again.
        _redirect_to_null(sys.stdout.fileno())
    except (FactmillError, OSError) as error:
        _report_error("factmill: " + "\n".join(map(escape_controls, str(error).split("\n"))))
        return error.exit_status if isinstance(error, FactmillError) else 1
    except KeyboardInterrupt:
        _report_error("\nfactmill: interrupted. The next run goes on from here.")
        return 130
    return exit_status
