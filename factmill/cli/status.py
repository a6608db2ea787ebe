"""`status`."""

import json
import re
from argparse import ArgumentTypeError, Namespace
from datetime import timedelta

from factmill.cli.options import Commands, add_command, add_format_option
from factmill.terminal import escape_controls
from factmill.workspace import Workspace

UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def register_commands(commands: Commands) -> None:
    parser = add_command(commands, "status", handle_status)
    parser.add_argument(
        "--max-age",
        type=parse_duration,
        metavar="AGE",
        help="exit with 1 unless a run completed within this time, such as 26h",
    )
    add_format_option(parser, "text", "json")
    parser.add_argument(
        "--json", dest="format", action="store_const", const="json", help="short for --format json"
    )


def parse_duration(text: str) -> timedelta:
    if not (match := re.fullmatch(r"(\d{1,8}(?:\.\d+)?) ?([smhdw])", text.strip().lower())):
        raise ArgumentTypeError(f"{text!r} is not a number with one of s, m, h, d, w, such as 26h")
    return timedelta(**{UNITS[match[2]]: float(match[1])})


def handle_status(options: Namespace) -> int:
    """Show the last run and the live model."""
    health = Workspace(options.workspace).status(max_age=options.max_age)
    if options.format == "json":
        print(json.dumps(health.to_dict(), indent=2))
    else:
        if good_run := health.last_good_run:
            age = timedelta(seconds=round(health.age_seconds or 0))
            counts = good_run.counts
            print(f"Last good run  {good_run.run_id}, {age} ago")
            skipped_count = counts["n_skipped"]
            print(f"Documents      {counts['n_documents']:,} ({skipped_count:,} inputs set aside)")
            print(f"New facts      {counts['n_new_facts']:,}")
        print(f"Live model     {health.live_model or 'none'}")
        if (last_run := health.last_run) and last_run != good_run:
            message = escape_controls(last_run.message or "")
            print(f"Last run       {last_run.run_id}, {last_run.status}. {message}")
        if health.problem:
            print("\n".join(map(escape_controls, health.problem.split("\n"))))
    return int(options.max_age is not None and not health.ok)
