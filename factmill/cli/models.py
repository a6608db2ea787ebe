"""`models`."""

from argparse import Namespace

from factmill.cli.options import Commands, add_command, add_format_option, add_wait_option
from factmill.cli.output import WRITERS
from factmill.layout import Layout
from factmill.workspace import Workspace


def register_commands(commands: Commands) -> None:
    parser = add_command(commands, "models", handle_models)
    actions = parser.add_subparsers(metavar="ACTION")
    add_format_option(parser, *WRITERS)
    add_format_option(add_command(actions, "list", handle_models), *WRITERS)
    promote_parser = add_command(actions, "promote", handle_promote)
    promote_parser.add_argument("model_id", metavar="MODEL_ID")
    add_wait_option(promote_parser)
    add_wait_option(add_command(actions, "rollback", handle_rollback))


def handle_models(options: Namespace) -> None:
    """List the stored models; promote one, or roll back."""
    from factmill.storage.registry import COLUMNS, Registry

    listing = Registry(Layout.from_path(options.workspace)).list_model_rows()
    header = [name for name in COLUMNS if name != "relations" or options.format == "json"]
    WRITERS[options.format](header, [[row[name] for name in header] for row in listing])


def handle_promote(options: Namespace) -> None:
    """Make a stored model live, and publish its facts."""
    print(Workspace(options.workspace).promote(options.model_id, wait=options.wait))


def handle_rollback(options: Namespace) -> None:
    """Go back to the model that was live before this one, and publish its facts."""
    print(Workspace(options.workspace).rollback(wait=options.wait))
