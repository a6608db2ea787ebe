"""Parses the header in which each SQL file declares the tables it reads, makes and changes."""

import re
from collections import Counter
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

SQL_DIRECTORY = Path(__file__).parent
DECLARATION_LINE = re.compile(r"^-- (reads|makes|changes):(.*)$", re.MULTILINE)
# A statement that makes a persistent table, or an empty one for the caller to fill.
NOT_DERIVED = re.compile(r"CREATE (OR REPLACE )?(TABLE|VIEW)|TEMP TABLE \w+ \(|LIMIT 0\b")


class Declaration(NamedTuple):
    """A name such as $pairs stands for a table that the caller chooses."""

    reads: frozenset[str]  # Excludes the tables in `makes`.
    makes: frozenset[str]
    changes: frozenset[str]


@lru_cache
def parse_declaration(sql: str) -> Declaration:
    names: dict[str, set[str]] = {kind: set() for kind in Declaration._fields}
    for kind, table_list in DECLARATION_LINE.findall(sql):
        names[kind].update(table_list.replace(",", " ").split())
    return Declaration(*map(frozenset, names.values()))


@cache
def load_declarations() -> dict[str, Declaration]:
    """Return the declaration of each file but the migrations, by names such as align/bags."""
    return {
        f"{path.parent.name}/{path.stem}": parse_declaration(path.read_text("utf-8"))
        for path in sorted(SQL_DIRECTORY.glob("*/*.sql"))
        if path.parent.name != "migrations"
    }


@cache
def list_derived_tables() -> dict[str, str]:
    """The file of each table whose file only makes temporary tables from other tables."""
    declarations = load_declarations()
    producer_counts = Counter(table for file in declarations.values() for table in file.makes)
    return {
        table: name
        for name, declaration in declarations.items()
        if {producer_counts[table] for table in declaration.makes} == {1}
        and not declaration.changes
        if not NOT_DERIVED.search((SQL_DIRECTORY / f"{name}.sql").read_text("utf-8"))
        for table in declaration.makes
    }


def explain_missing_table(table: str, sql: str) -> str | None:
    """Return an error message for the missing `table`, or None if `sql` does not declare it."""
    declaration = parse_declaration(sql)
    if table not in declaration.reads | declaration.changes:
        return None
    files = load_declarations()
    consumer = next(
        (f"sql/{name}.sql" for name in files if files[name] == declaration), "The query"
    )
    producers = [f"sql/{name}.sql" for name in files if table in files[name].makes]
    advice = f"Run {' or '.join(producers)} first." if producers else "Its caller must provide it."
    return f"{consumer} needs the table {table}, which has not been made. {advice}"
