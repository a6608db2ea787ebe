"""The tables that an SQL file really uses, by DuckDB's own parser."""

import json
import re

import duckdb

from factmill.sql.declarations import Declaration

BUILT_IN = {
    name for (name,) in duckdb.sql("SELECT function_name FROM duckdb_functions()").fetchall()
}
NAME = r"(?P<name>[\w.]+)"
# The parser gives the tree of a SELECT only. So each kind of statement is matched for its target,
# and the rest of it is worded as a SELECT.
KINDS = [
    ("makes", rf"CREATE (OR REPLACE )?(TEMP )?(TABLE|VIEW) (IF NOT EXISTS )?{NAME}( AS|.*)", ""),
    ("makes", rf"CREATE (OR REPLACE )?(TEMP )?MACRO {NAME}\([^)]*\) AS TABLE", ""),
    (None, r"CREATE (OR REPLACE )?(TEMP )?MACRO \w+\(.*?\) AS", "SELECT"),
    ("changes", rf"INSERT (OR \w+ )?INTO {NAME}( BY NAME| \([\w, ]+\))?", ""),
    ("changes", rf"DELETE FROM {NAME}( AS \w+)? USING", "FROM"),
    ("changes", rf"DELETE FROM {NAME}( AS \w+)?", "SELECT 1"),
    ("changes", rf"UPDATE {NAME}( AS \w+)? SET", "SELECT"),
    ("changes", rf"ALTER TABLE {NAME}.*", ""),
    (None, r"(DROP|COMMENT|BEGIN|COMMIT|CHECKPOINT|SET)\b.*", ""),
    (None, "", ""),
]


def infer_declaration(sql):
    """What the file's declaration should say. A table macro counts as a table."""
    table_names = {"reads": set(), "makes": set(), "changes": set()}
    with duckdb.default_connection().cursor() as connection:
        for statement in connection.extract_statements(re.sub(r"\{(\w+)\}", r"_\1_", sql)):
            text = " ".join(re.sub(r"(?m)(^|\s)--( .*)?$", "", statement.query).split())
            kind, match, opening = next(
                (kind, match, opening)
                for kind, pattern, opening in KINDS
                if (match := re.match(pattern, text))
            )
            if rest := opening + text[match.end() :].rstrip(";"):
                parse = "SELECT json_serialize_sql(?::VARCHAR)"
                tree = json.loads(connection.execute(parse, [rest]).fetchone()[0])
                assert not tree["error"], (tree, rest)
                table_names["reads"] |= set(_find_tables(tree, set())) - table_names["makes"]
            if kind == "makes" or (kind and match["name"] not in table_names["makes"]):
                table_names[kind].add(match["name"])
    # A {name} that Python fills in was parsed as _name_.
    return Declaration(
        *({re.sub(r"^_(\w+)_$", r"{\1}", n) for n in names} for names in table_names.values())
    )


def _find_tables(node, hidden):
    """`hidden` holds the names that a WITH clause has taken."""
    if isinstance(node, list):
        for child in node:
            yield from _find_tables(child, hidden)
    elif isinstance(node, dict):
        if node.get("type") == "RECURSIVE_CTE_NODE":
            hidden = hidden | {node["cte_name"]}
        for entry in node.get("cte_map", {}).get("map", []):
            yield from _find_tables(entry["value"], hidden)
            hidden = hidden | {entry["key"]}
        if node.get("type") == "BASE_TABLE":
            parts = [node.get(key) for key in ("catalog_name", "schema_name", "table_name")]
            if (name := ".".join(filter(None, parts))) not in hidden:
                yield name
        elif node.get("type") == "TABLE_FUNCTION":
            yield from {node["function"]["function_name"]} - BUILT_IN
        elif node.get("function_name") == "query_table":
            yield from (f"${name}" for name in re.findall(r"'identifier': '(\w+)'", str(node)))
        yield from _find_tables([child for key, child in node.items() if key != "cte_map"], hidden)
