"""`check`."""

import json
from argparse import Namespace

from factmill.cli.options import Commands, add_command, add_format_option, add_wait_option
from factmill.errors import InputError
from factmill.workspace import Workspace


def register_commands(commands: Commands) -> None:
    parser = add_command(commands, "check", handle_check)
    add_format_option(parser, "text", "json")
    add_wait_option(parser)


def handle_check(options: Namespace) -> int:
    """Report what is wrong with the inputs, what can be learned, and how long it will take."""
    report = Workspace(options.workspace).check(wait=options.wait)
    print(json.dumps(report.to_dict(), indent=2) if options.format == "json" else report)
    return InputError.exit_status if report.problems else 0
