"""Request handlers for the review queue and for the details of one fact."""

import json
import math
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel

from factmill.curation.verdicts import parse_typed_value, validate_acceptance
from factmill.errors import InputError
from factmill.explanation import split_segments
from factmill.formats.reviews import Period
from factmill.operations.explain import explain_triple
from factmill.review.entities import build_profile
from factmill.review.tables import PAGE_SIZE, Json, Tables
from factmill.review.verdicts import list_conflicting_facts
from factmill.values import Value

DOCUMENTS = "SELECT doc_id, title, date FROM documents WHERE doc_id IN $ids::VARCHAR[]"


class Filters(BaseModel):
    relation: str = ""
    entity: str = ""  # An id.
    name: str = ""  # A part of an entity's name.
    document: str = ""
    run: str = ""
    min_score: float = 0.0
    status: Literal["proposed", "accepted", "rejected", "decided", "all", "in_kb"] = "proposed"
    order: Literal["score", "teaching", "latest"] = "score"


def get_queue(
    tables: Tables, start: str = "", priority: float | None = None, **parameters: str
) -> Json:
    """Return a page of facts from the cursor (`priority`, `start`), and the next page's cursor.

    Without `priority`, the page begins with `start` even if that does not pass the filters.
    """
    filters = Filters.model_validate(parameters).model_dump()

    def read_rows(priority: float, only: str = "", **overrides: object) -> list[Json]:
        cursor = {"priority": priority, "start": start, "only": only}
        return tables.fetch_rows("queue", limit=PAGE_SIZE + 1, **cursor, **(filters | overrides))

    first_rows = []
    if priority is None:
        no_filters = Filters().model_dump(exclude={"order"})
        first_rows = read_rows(math.inf, start, **no_filters) if start else []
        priority = first_rows[0]["priority"] if first_rows else math.inf
    page = list({row["fact_id"]: row for row in (*first_rows, *read_rows(priority))}.values())
    cursors = ({"start": row["fact_id"], "priority": row["priority"]} for row in page[PAGE_SIZE:])
    return {"facts": tables.add_reviews(page[:PAGE_SIZE]), "next": next(cursors, None)}


def get_progress(tables: Tables, **parameters: str) -> Json:
    filters = Filters.model_validate(parameters).model_dump(exclude={"relation", "status", "order"})
    return {"relations": tables.fetch_rows("progress", **filters)}


def get_fact(tables: Tables, head_id: str, relation: str, tail_id: str) -> Json:
    """Describe any triple. `lost_at` and `why_missing` say why it was not extracted."""
    head_id, relation, tail_id = map(tables.follow_id, (head_id, relation, tail_id))
    explanation = explain_triple(tables.layout, tables.session, (head_id, relation, tail_id))
    error, warnings = validate_acceptance(tables.session, (head_id, relation, tail_id))
    head, tail = (build_profile(tables, entity) for entity in (explanation.head, explanation.tail))
    triple = {"head_id": head["entity_id"], "relation": relation, "tail_id": tail["entity_id"]}
    ids = [row["doc_id"] for row in (*explanation.evidence, explanation.passage) if row]
    documents = {row["doc_id"]: row for row in tables.session.fetch_records(DOCUMENTS, ids=ids)}
    fact, facts = explanation.fact, json.dumps([triple])

    def add_quotation(row: Json) -> Json:
        return row | {"segments": split_segments(row), "document": documents[row["doc_id"]]}

    return tables.add_reviews([triple])[0] | {
        "head": head["name"],
        "tail": tail["name"],
        "entities": {"head": head, "tail": tail},
        "fact": fact,
        "in_kb": fact["in_kb"] if fact else bool(tables.fetch_rows("in_kb", facts=facts)),
        "conflicts": list_conflicting_facts(tables, [triple | {"verdict": "accepted"}]),
        "evidence": list(map(add_quotation, explanation.evidence)),
        "passage": add_quotation(explanation.passage) if explanation.passage else None,
        "periods": explanation.periods,
        "time_evidence": explanation.time_evidence,
        "qualifiers": explanation.qualifiers,
        "error": error,
        "warnings": warnings,
        "verdict_problem": explanation.verdict_problem,
        "lost_at": explanation.lost_at,
        "why_missing": explanation.reason,
    }


def parse_periods(tables: Tables, periods: list[Period]) -> Json:
    """Validate and sort the user's `periods`, and return them with dates as lexical forms."""
    parsed = []
    for period in periods:
        start, end = (_parse_date(tables, text.strip()) for text in period[:2])
        if start and end and start[0] != "-" and end < start[: len(end)]:
            raise InputError(f"The period ends in {end}, before it starts in {start}.")
        if start or end or period.ended:
            parsed.append(Period(start, end, period.ended or bool(end)))
    parsed.sort(key=lambda period: (not period.ended, period.valid_from))
    if sum(not period.ended for period in parsed) > 1:
        raise InputError("Only one period can be without an end.")
    return {"periods": [period._asdict() for period in parsed]}


def _parse_date(tables: Tables, text: str) -> str:
    with suppress(ValueError):
        if (value := Value.from_lexical_date(text)).precision != "day of the year":
            return value.lexical
    typed_value = parse_typed_value(tables.layout, text)
    if typed_value and typed_value.convert_to_kind("date").precision not in (
        None,
        "day of the year",
    ):
        return typed_value.convert_to_kind("date").lexical
    if text:
        raise InputError(f"{text!r} is no date. Write one such as 1990, May 1990 or 1990-05-17.")
    return ""
