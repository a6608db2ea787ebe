"""The types and helpers shared by the export writers."""

import io
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from duckdb import DuckDBPyRelation

from factmill.formats.records import FACTMILL_IRI
from factmill.values import Value, is_value

Fact = dict[str, Any]  # A row of sql/read/export.sql, after `add_value_columns`.
Facts = Iterable[Fact]
Output = io.Writer[str]


@dataclass
class Target:
    """The target system's naming rules. `left_out` collects the inexpressible facts."""

    base_iri: str = FACTMILL_IRI
    properties: Mapping[str, str] = field(default_factory=dict)
    language: str = "en"
    left_out: list[str] = field(default_factory=list)

    def record_omission(self, fact: Fact, reason: str) -> None:
        head, tail = (fact.get(f"{side}_name") or fact[side] for side in ("head", "tail"))
        self.left_out.append(f"{fact['change']} {head} {fact['relation']} {tail}: {reason}")


def get_tail_value(fact: Fact) -> Value | None:
    return Value.from_id(fact["tail"]) if is_value(fact["tail"]) else None


def get_dates(fact: Fact) -> dict[str, Value]:
    """Return the known dates by their role: start, end, or for an event its point in time."""
    roles = {"start" if fact["can_end"] else "point": fact["valid_from"], "end": fact["valid_to"]}
    return {role: Value("date", lexical) for role, lexical in roles.items() if lexical}


def format_qualifiers(fact: Fact) -> str:
    """Return a JSON object of names and values, or "" if there are none."""
    values = {item["name"]: item["value"] for item in fact["qualifiers"]}
    return json.dumps(values, ensure_ascii=False) if values else ""


def get_types(fact: Fact, side: str) -> list[str]:
    return str(fact[f"{side}_type"]).split("|") if fact[f"{side}_type"] else []


def iter_facts(rows: DuckDBPyRelation) -> Facts:
    for batch in rows.to_arrow_reader(10_000):
        yield from map(add_value_columns, batch.to_pylist())


def add_value_columns(row: Fact) -> Fact:
    """Return `row` with the columns for a tail that is a date, a number or a quantity."""
    if not (value := get_tail_value(row)):
        return row | dict.fromkeys(["tail_value", "tail_datatype", "tail_unit"])
    return row | {
        "tail_name": value.name,
        "tail_type": value.kind,
        "tail_value": value.lexical,
        "tail_datatype": value.datatype,
        "tail_unit": value.unit or None,
    }
