"""`run` and `train`."""

import signal
import threading
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from factmill.cli.options import Commands, add_command, add_wait_option
from factmill.workspace import Workspace


def register_commands(commands: Commands) -> None:
    run_parser = add_command(commands, "run", handle_run)
    run_parser.add_argument("--no-train", action="store_true", help="never train a model")
    run_parser.add_argument(
        "--rebuild", action="store_true", help="recompute everything, with the live model"
    )
    train_parser = add_command(commands, "train", handle_train)
    train_parser.add_argument(
        "--tune",
        type=int,
        nargs="?",
        const=30,
        default=0,
        metavar="TRIALS",
        help="search bert-side's settings on validation data (default: 30 trials)",
    )
    for parser in (run_parser, train_parser):
        parser.add_argument("--model", metavar="NAME", help="the preset to train, such as pcnn-att")
        parser.add_argument(
            "--allow-deletions",
            action="store_true",
            help="apply losses of documents, triples or verdicts that look like an accident",
        )
        add_wait_option(parser)


@contextmanager
def translate_interrupts() -> Iterator[None]:
    """After SIGINT, raise KeyboardInterrupt in place of whatever exception the block ends with.

    Libraries replace the KeyboardInterrupt: DuckDB with a RuntimeError, Prefect with a crashed run.
    """
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    was_interrupted = False

    def handle_signal(*_: object) -> None:
        nonlocal was_interrupted
        was_interrupted = True
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, handle_signal)
    try:
        yield
    except BaseException as error:
        if was_interrupted:
            raise KeyboardInterrupt from error
        raise
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@translate_interrupts()
def handle_run(options: Namespace) -> None:
    """Bring the tables up to date. Trains only when there is no model."""
    summary = Workspace(options.workspace).run(
        train=not options.no_train,
        rebuild=options.rebuild,
        model=options.model,
        wait=options.wait,
        allow_deletions=options.allow_deletions,
    )
    print(summary)


@translate_interrupts()
def handle_train(options: Namespace) -> None:
    """Train a candidate, and promote it if it is no worse than the live model."""
    workspace = Workspace(options.workspace)
    summary = workspace.train(
        model=options.model,
        tune=max(options.tune, 0),
        wait=options.wait,
        allow_deletions=options.allow_deletions,
    )
    print(summary)
