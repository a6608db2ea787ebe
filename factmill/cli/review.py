"""`review`."""

import sys
from argparse import Namespace
from contextlib import suppress

from factmill.cli.options import Commands, add_command, add_port_option
from factmill.layout import Layout
from factmill.workspace import Workspace


def register_commands(commands: Commands) -> None:
    parser = add_command(commands, "review", handle_review)
    add_port_option(parser)
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument(
        "--import", dest="sheet", metavar="FILE", help="record the verdicts in an exported sheet"
    )


def handle_review(options: Namespace) -> None:
    """Review new facts on a page in your browser."""
    if options.sheet:
        print(f"Verdicts recorded: {Workspace(options.workspace).import_reviews(options.sheet):,}")
        return
    import webbrowser

    from factmill.review.server import ReviewServer

    with ReviewServer(Layout.from_path(options.workspace), options.port) as server:
        print(server.url, flush=True)
        print("The review page is at this address. Ctrl-C stops it.", file=sys.stderr)
        if sys.stdout.isatty() and not options.no_browser:
            webbrowser.open(server.launcher.as_uri())
        with suppress(KeyboardInterrupt):
            server.serve_forever()
