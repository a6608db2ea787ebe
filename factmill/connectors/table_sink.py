"""Write-back to a table of an SQL database.

The ledger lists the triples that this workspace has put there. No other row is ever changed, so
several workspaces can share a table.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from factmill.atomic import write_text
from factmill.connectors.base import Cells
from factmill.connectors.database import Database, build_write_back_condition
from factmill.errors import InputError
from factmill.formats.columns import normalize_header
from factmill.sql.connection import quote_identifier
from factmill.sql.session import Session, read_sql
from factmill.storage.history import read_json

KEY_COLUMNS = ["head", "relation", "tail"]
REQUIRED_COLUMNS = dict.fromkeys(KEY_COLUMNS, "TEXT") | {
    "score": "DOUBLE PRECISION",
    "source": "TEXT",
}
NAME_COLUMNS = dict.fromkeys(["head_name", "head_type", "tail_name", "tail_type"], "TEXT")
VALUE_COLUMNS = {
    "tail_value": "TEXT",
    "tail_date": "DATE",
    "tail_number": "DOUBLE PRECISION",
    "tail_unit": "TEXT",
}
PERIOD_COLUMNS = {"valid_from": "TEXT", "valid_to": "TEXT", "ended": "BOOLEAN"}
COLUMNS = REQUIRED_COLUMNS | NAME_COLUMNS | VALUE_COLUMNS | PERIOD_COLUMNS
# A smaller change in a score is not written, since the user's column may round it.
SCORE_TOLERANCE = 0.006
TARGET_SCHEMA = pa.schema(
    {
        "row_id": pa.int64(),
        "ids": pa.list_(pa.string()),
        "is_ours": pa.bool_(),
        "is_annotated": pa.bool_(),
    }
)
# Dates go as text, which each database reads for itself. Python has none for the years BC.
# A date before PostgreSQL's earliest is not written to `tail_date`. `tail_value` has it.
PLAN_QUERY = """
    SELECT * REPLACE (if(is_too_early, NULL, tail_date::VARCHAR) AS tail_date)
    FROM (SELECT *, tail_date < DATE '4714-11-24 (BC)' AS is_too_early FROM planned)
    ORDER BY ids
"""


@dataclass(frozen=True)
class TableSink:
    open: Callable[[], AbstractContextManager[Database]]
    table: str
    ledger_key: str
    may_predate_ledger: bool  # The first release kept no ledger, and wrote only to DuckDB.

    def merge_facts(self, published: Session, ledger: Path) -> str | None:
        targets = read_json(ledger)

        def query_triples(query: str) -> list[list[str]]:
            return [ids for (ids,) in published.query(query).fetchall()]

        def update_ledger(query: str) -> None:
            if targets.get(self.ledger_key) != (owned := query_triples(query)):
                targets[self.ledger_key] = owned
                write_text(ledger, json.dumps(targets))

        owned = targets.get(self.ledger_key)
        if owned is None and self.may_predate_ledger:
            owned = query_triples(read_sql("publish/once_accepted"))
        with self.open() as database:
            table = _TargetTable(database, self.table)
            published.connection.register("mine_rows", table.read_rows())
            has_ended = "ended" in table.columns
            published.run("publish/write_back", owned=json.dumps(owned or []), has_ended=has_ended)
            table.apply_plan(published.fetch_records(PLAN_QUERY))
            # Whether or not the commit happens, the ledger covers all of this workspace's rows.
            update_ledger("SELECT DISTINCT ids FROM planned ORDER BY ALL")
            database.commit()
        update_ledger("SELECT DISTINCT ids FROM planned WHERE action <> 'delete' ORDER BY ALL")
        if not has_ended and published.fetch_value("SELECT count(*) FROM ended_facts"):
            return (
                f"Some accepted facts have ended, and {self.table} has no column to say so. They "
                "are left out, or left as they are where you have filled a column of your own. "
                f"Give the table the columns {', '.join(PERIOD_COLUMNS)}, "
                "and the next run fills them."
            )
        unnamed = [name for name in NAME_COLUMNS if name not in table.columns]
        if unnamed and published.fetch_value("SELECT bool_or(needs_names) FROM accepted"):
            return (
                f"Some facts in {self.table} name new entities or values only by id. Give the "
                f"table the columns {', '.join(unnamed)}, and the next run fills them."
            )
        return None


class _TargetTable:
    """The write-back table, whose name and columns the user chooses."""

    def __init__(self, database: Database, name: str) -> None:
        self.database, self.name = database, database.quote_table(name)
        definitions = ", ".join(f"{column} {sql_type}" for column, sql_type in COLUMNS.items())
        database.prepare_table(self.name, definitions)
        header = database.list_columns(self.name)
        by_name = dict(zip(normalize_header(header, list(COLUMNS)), header, strict=True))
        self.columns = {
            column: quote_identifier(by_name[column]) for column in COLUMNS if column in by_name
        }
        if missing := [name for name in REQUIRED_COLUMNS if name not in self.columns]:
            raise InputError(f"The table has no column {' or '.join(missing)}.")
        self.extra_columns = sorted(set(map(quote_identifier, header)) - set(self.columns.values()))
        # By row number, the address and the values of each row that some workspace wrote.
        self.written_rows: dict[int, tuple[Cells, Cells]] = {}

    def read_rows(self) -> pa.Table:
        return pa.Table.from_batches(self._iter_record_batches(), TARGET_SCHEMA)

    def apply_plan(self, plan: list[dict[str, Any]]) -> None:
        """Apply `plan`. Kept rows are updated in place, which preserves `extra_columns`."""
        deleted, inserted = [], []
        updated: dict[tuple[str, ...], list[Cells]] = defaultdict(list)
        for step in plan:
            new = step | dict(zip(KEY_COLUMNS, step["ids"], strict=True))
            if step["action"] == "insert":
                inserted.append(tuple(new[name] for name in self.columns))
            elif step["action"] == "delete":
                deleted.append(self.written_rows[step["row_id"]][0])
            elif step["action"] == "keep":
                address, stored = self.written_rows[step["row_id"]]
                old = dict(zip(self.columns, stored, strict=True))
                if step["is_too_early"]:
                    old.pop("tail_date", None)
                changed = (key for key, value in old.items() if _has_changed(key, value, new[key]))
                # DuckDB gives a row a new address when its key changes, so each is updated once.
                if names := tuple(changed):
                    updated[names].append((*(new[name] for name in names), *address))
        if deleted:
            self.database.delete_rows(self.name, deleted)
        for names, rows in updated.items():
            self.database.update_rows(self.name, [self.columns[name] for name in names], rows)
        if inserted:
            self.database.insert_rows(self.name, list(self.columns.values()), inserted)

    def _iter_record_batches(self) -> Iterator[pa.RecordBatch]:
        write_back_condition = build_write_back_condition(self.columns["source"])
        annotated = " OR ".join(["1 = 0", *(f"{name} IS NOT NULL" for name in self.extra_columns)])
        as_text = [f"CAST({column} AS TEXT)" for column in self.columns.values()]
        selected = [write_back_condition, annotated, *as_text, *self.database.row_address]
        row_count, value_count = 0, len(as_text)
        for batch in self.database.iter_batches(f"SELECT {', '.join(selected)} FROM {self.name}"):
            rows = []
            for row_id, (is_written, is_annotated, *cells) in enumerate(batch, start=row_count):
                values, address = tuple(cells[:value_count]), tuple(cells[value_count:])
                ids = cells[: len(KEY_COLUMNS)]
                rows.append((row_id, ids, bool(is_written), bool(is_annotated)))
                if is_written:
                    self.written_rows[row_id] = address, values
            row_count += len(batch)
            yield pa.record_batch(list(map(list, zip(*rows, strict=True))), TARGET_SCHEMA)


def _has_changed(column: str, stored: str | None, new: str | float | None) -> bool:
    if isinstance(new, bool):  # SQLite has 1 and 0.
        return stored not in (str(new).lower(), str(int(new)))
    if isinstance(new, float) and stored is not None:
        try:
            return abs(float(stored) - new) > (SCORE_TOLERANCE if column == "score" else 0)
        except ValueError:
            return True
    return stored != new
