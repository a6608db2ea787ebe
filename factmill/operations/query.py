"""`sql`: the user's own queries, which may read any file and write none."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from duckdb import DuckDBPyConnection, Error, StatementType

from factmill.errors import InputError

Parameters = Sequence[Any] | Mapping[str, Any] | None

# Every attached database is read-only, so these can change only what is in memory. But a WITH
# clause can hold a COPY, so the plan of each is inspected.
PLAN_CHECKED_TYPES = {
    StatementType.SELECT,
    StatementType.MULTI,
    StatementType.CREATE,
    StatementType.INSERT,
    StatementType.UPDATE,
    StatementType.DELETE,
    StatementType.CALL,
}
ALWAYS_ALLOWED_TYPES = {StatementType.DROP, StatementType.SET, StatementType.PRAGMA}
WRITING_OPERATOR = re.compile("COPY_TO_FILE|SECRET")
ATTACH = re.compile(
    r"""(ATTACH\s+(?:DATABASE\s+)?(?:IF\s+NOT\s+EXISTS\s+)?'(?:[^']|'')*'
    (?:\s+AS\s+(?:\w+|"[^"]*"))?)\s*(?:\(\s*READ_ONLY(?:\s+true)?\s*\))?""",
    re.IGNORECASE | re.VERBOSE,
)
EXPLAIN = re.compile(r"EXPLAIN\s+(?:ANALY[SZ]E\s+)?", re.IGNORECASE)
# Other settings are locked, since some of them name a file that DuckDB writes.
ALLOWED_SETTINGS = ["TimeZone", "Calendar", "threads", "memory_limit", "schema", "search_path"]


def run_query(connection: DuckDBPyConnection, query: str, parameters: Parameters = None) -> Any:
    """Return the result of the last statement in `query`, which takes the `parameters`."""
    if not (statements := connection.extract_statements(query)):
        raise InputError('The query is empty. Try "SHOW TABLES".')
    connection.execute("SET allowed_configs = ?", [ALLOWED_SETTINGS])
    connection.execute("SET lock_configuration = true")
    for statement in statements:
        statement_parameters = parameters if statement is statements[-1] else None
        text = statement.query.strip().rstrip(";").strip()
        if attach := ATTACH.fullmatch(text):
            text = f"{attach[1]} (READ_ONLY)"
        elif not _is_read_only(connection, text, statement_parameters):
            raise InputError(
                f"A query may only read, and this one could write: {text[:60]}\n"
                "To save its rows, add --format csv and send the output to a file."
            )
        result = connection.execute(text, statement_parameters)
    return result


def _is_read_only(connection: DuckDBPyConnection, text: str, parameters: Parameters) -> bool:
    if explain_prefix := EXPLAIN.match(text):
        text = text[explain_prefix.end() :]
    statement_type = connection.extract_statements(text)[0].type
    if statement_type not in PLAN_CHECKED_TYPES:
        return statement_type in ALWAYS_ALLOWED_TYPES
    try:
        plans = connection.execute(f"EXPLAIN (FORMAT json)\n{text}", parameters).fetchall()
    except Error as error:
        # Exclude the EXPLAIN line from the line numbers.
        message = re.sub(r"(?m)(?<=^LINE )\d+(?=:)", lambda line: str(int(line[0]) - 1), str(error))
        raise InputError(message) from None
    nodes = [node for _, plan in plans for node in json.loads(plan)]
    for node in nodes:
        nodes += node["children"]
    return not any(WRITING_OPERATOR.search(node["name"]) for node in nodes)
