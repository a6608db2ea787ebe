"""`sql`."""

from argparse import Namespace
from itertools import chain

from factmill.cli.options import Commands, add_command, add_format_option
from factmill.cli.output import WRITERS
from factmill.layout import Layout


def register_commands(commands: Commands) -> None:
    parser = add_command(commands, "sql", handle_sql)
    parser.add_argument("query", metavar="QUERY", help='for example "SHOW TABLES"')
    add_format_option(parser, *WRITERS)


def handle_sql(options: Namespace) -> None:
    """Query the published tables."""
    from factmill.curation.overlay import open_for_queries
    from factmill.operations.query import run_query

    with open_for_queries(Layout.from_path(options.workspace)) as session:
        result = run_query(session.connection, options.query)
        header = [column[0] for column in result.description]
        rows = chain.from_iterable(iter(lambda: result.fetchmany(10_000), []))
        WRITERS[options.format](header, rows)
