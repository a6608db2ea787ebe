"""`evaluate`."""

import json
from argparse import Namespace
from dataclasses import asdict

from factmill.cli.options import Commands, add_command, add_format_option, add_wait_option
from factmill.terminal import format_table
from factmill.workspace import Workspace


def register_commands(commands: Commands) -> None:
    parser = add_command(commands, "evaluate", handle_evaluate)
    parser.add_argument(
        "--model",
        action="append",
        default=[],
        help="an id, a preset's name, or all; repeat it to compare (default: the live model)",
    )
    parser.add_argument("--split", choices=["test", "validation"], default="test")
    parser.add_argument("--plot", metavar="FILE", help="precision-recall curves: .png, .svg, .pdf")
    add_format_option(parser, "table", "json")
    add_wait_option(parser)


def handle_evaluate(options: Namespace) -> None:
    """Measure models on held-out data: AUC, P@N and F1, overall and for each relation."""
    evaluations = Workspace(options.workspace).evaluations(
        *options.model, split=options.split, plot=options.plot, wait=options.wait
    )
    if options.format == "json":
        print(json.dumps([asdict(evaluation) for evaluation in evaluations]))
        return
    # One row per metric and one column per model, since metrics outnumber models.
    overall = [evaluation.to_row() for evaluation in evaluations]
    header, *rows = ([name, *(row[name] for row in overall)] for name in overall[0])
    relations = [row for evaluation in evaluations for row in evaluation.to_relation_rows()]
    print(format_table(header, rows), end="\n\n")
    print(format_table(list(relations[0]), [list(row.values()) for row in relations]))
