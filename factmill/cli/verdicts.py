"""`accept` and `reject`."""

from argparse import Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING

from factmill.cli.options import Commands, add_command, add_triple_arguments
from factmill.cli.output import print_escaped
from factmill.workspace import Workspace

if TYPE_CHECKING:
    from factmill.formats.reviews import Review


def register_commands(commands: Commands) -> None:
    for name, handler in {"accept": handle_accept, "reject": handle_reject}.items():
        parser = add_command(commands, name, handler)
        add_triple_arguments(parser)
        parser.add_argument("--reason", default="", help="why")


def handle_accept(options: Namespace) -> None:
    """Record that a fact is true."""
    _record_verdict(Workspace(options.workspace).accept, options)


def handle_reject(options: Namespace) -> None:
    """Record that a fact is false."""
    _record_verdict(Workspace(options.workspace).reject, options)


def _record_verdict(record: Callable[..., Review], options: Namespace) -> None:
    review = record(options.head, options.relation, options.tail, reason=options.reason)
    fact = f"{review.head_name or review.head_id} {review.relation} "
    fact += review.tail_name or review.tail_id
    print_escaped(f"{fact} is {review.verdict} ({' '.join(review[:3])}).")
