"""Options and helpers shared by the commands."""

import argparse
from collections.abc import Callable

type Commands = argparse._SubParsersAction[argparse.ArgumentParser]


def add_command(
    commands: Commands, name: str, handler: Callable[[argparse.Namespace], int | None]
) -> argparse.ArgumentParser:
    """Add the command `name`, with the docstring of `handler` as its help."""
    parser = commands.add_parser(name, help=handler.__doc__, description=handler.__doc__)
    parser.add_argument(
        "-w",
        "--workspace",
        metavar="DIR",
        default=argparse.SUPPRESS,
        help="the workspace (default: the current directory)",
    )
    parser.set_defaults(handler=handler)
    return parser


def add_wait_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--wait", action="store_true", help="wait for the workspace's lock")


def add_format_option(parser: argparse.ArgumentParser, *formats: str) -> None:
    parser.add_argument(
        "--format", choices=formats, default=formats[0], help="default: %(default)s"
    )


def add_triple_arguments(parser: argparse.ArgumentParser) -> None:
    for role in ("head", "relation", "tail"):
        parser.add_argument(role, metavar=role.upper(), help="an id or a name")


def add_port_option(parser: argparse.ArgumentParser) -> None:
    def parse_port(text: str) -> int:
        if not 0 <= int(text) <= 65535:
            raise argparse.ArgumentTypeError("a port is a number up to 65535")
        return int(text)

    parser.add_argument(
        "--port", type=parse_port, default=0, help="on 127.0.0.1 (default: a free one)"
    )
