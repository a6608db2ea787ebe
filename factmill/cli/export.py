"""`export`."""

from argparse import Namespace

from factmill.cli.options import Commands, add_command
from factmill.workspace import Workspace


def register_commands(commands: Commands) -> None:
    parser = add_command(commands, "export", handle_export)
    parser.add_argument("-o", "--output", metavar="FILE", help="default: standard output")
    parser.add_argument(
        "--format",
        help="csv, jsonl, parquet, nt, quickstatements or neo4j (default: by the file's name)",
    )
    parser.add_argument("--proposed", action="store_true", help="add facts that await a verdict")
    parser.add_argument("--min-score", type=float, default=0.0, help="for those proposals")
    parser.add_argument("--since", metavar="RUN", help="only the changes after this run")
    parser.add_argument("--base-iri", metavar="IRI", help="for nt (default: export.base_iri)")


def handle_export(options: Namespace) -> None:
    """Write the accepted facts, with their sources."""
    Workspace(options.workspace).export(
        options.output,
        format=options.format,
        proposed=options.proposed,
        min_score=options.min_score,
        since=options.since,
        base_iri=options.base_iri,
    )
