"""`demo`, `init` and `import`."""

from argparse import Namespace

from factmill.cli.options import Commands, add_command
from factmill.workspace import Workspace


def register_commands(commands: Commands) -> None:
    for name, handler in {"demo": handle_demo, "init": handle_init}.items():
        add_command(commands, name, handler).add_argument("directory", metavar="DIR", nargs="?")
    parser = add_command(commands, "import", handle_import)
    parser.add_argument(
        "format", metavar="FORMAT", help="gids, nyt10, opennre, pubtator, docred or reside"
    )
    parser.add_argument("paths", metavar="PATH", nargs="+", help="files, or directories of them")
    parser.add_argument(
        "--split", choices=["train", "validation", "test"], help="default: from each file's name"
    )


def handle_demo(options: Namespace) -> None:
    """Make a workspace with the bundled example, and run it."""
    print(Workspace.init(options.directory or options.workspace, example=True).run())


def handle_init(options: Namespace) -> None:
    """Make an empty workspace."""
    path = Workspace.init(options.directory or options.workspace).path
    print(
        f"{path} is a workspace.\n"
        "Fill in kb/entities.csv and kb/triples.csv, put .txt or .jsonl files in corpus/, and "
        "type `factmill run` there."
    )


def handle_import(options: Namespace) -> None:
    """Fill a workspace from a public corpus format."""
    workspace = Workspace.init(options.workspace)
    print(workspace.import_corpus(options.format, *options.paths, split=options.split))
