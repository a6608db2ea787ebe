"""`explain` and `try`."""

import json
import sys
from argparse import Namespace
from dataclasses import asdict

from factmill.cli.options import Commands, add_command, add_format_option, add_triple_arguments
from factmill.cli.output import WRITERS
from factmill.terminal import escape_controls
from factmill.workspace import Workspace


def register_commands(commands: Commands) -> None:
    parser = add_command(commands, "explain", handle_explain)
    add_triple_arguments(parser)
    add_format_option(parser, "text", "json")
    parser = add_command(commands, "try", handle_try)
    parser.add_argument("text", metavar="TEXT", help="or - for standard input")
    add_format_option(parser, *WRITERS)


def handle_explain(options: Namespace) -> None:
    """Show why a fact was or was not found."""
    explanation = Workspace(options.workspace).explain(options.head, options.relation, options.tail)
    is_json = options.format == "json"
    print(json.dumps(asdict(explanation), indent=2, default=str) if is_json else explanation)


def handle_try(options: Namespace) -> None:
    """Score a text with the live model, and write nothing."""
    text = sys.stdin.read() if options.text == "-" else options.text
    facts = Workspace(options.workspace).try_text(text)
    names = ", ".join(facts.attrs["names"]) or "no name"
    print(escape_controls(f"Linked: {names}"), file=sys.stderr)
    if options.format == "table":
        facts = facts.drop(columns=["head_id", "tail_id"])
    WRITERS[options.format](list(facts.columns), facts.astype(object).to_numpy().tolist())
