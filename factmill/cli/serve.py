"""`serve`."""

from argparse import Namespace

from factmill.cli.options import Commands, add_command, add_port_option
from factmill.workspace import Workspace


def register_commands(commands: Commands) -> None:
    parser = add_command(commands, "serve", handle_serve)
    parser.add_argument(
        "--cron", required=True, metavar="EXPR", help='when to update, such as "0 2 * * *"'
    )
    parser.add_argument("--train-cron", metavar="EXPR", help="when to retrain (default: never)")
    parser.add_argument("--timezone", metavar="ZONE", help="default: this machine's")
    add_port_option(parser)


def handle_serve(options: Namespace) -> None:
    """Run on a schedule, on a Prefect server."""
    Workspace(options.workspace).serve(
        options.cron, train_cron=options.train_cron, timezone=options.timezone, port=options.port
    )
