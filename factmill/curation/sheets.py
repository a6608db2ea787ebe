"""Importing verdicts from an exported spreadsheet."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from factmill.curation.verdicts import VerdictRequest, list_type_warnings, record_verdicts
from factmill.errors import InputError
from factmill.formats.files import split_file_name
from factmill.formats.records import FormatError, InvalidRecord
from factmill.formats.tables import READERS, read_fields
from factmill.formats.text import convert_to_text
from factmill.layout import Layout
from factmill.sql.session import Session, read_sql
from factmill.terminal import log_warnings, unescape_csv_cell

VERDICT_BY_SPELLING = {
    **dict.fromkeys(["accept", "accepted", "a", "yes", "y", "true", "1"], "accepted"),
    **dict.fromkeys(["reject", "rejected", "r", "no", "n", "false", "0"], "rejected"),
}


class SheetRow(NamedTuple):
    fact_id: str
    verdict: str
    reason: str
    relation: str


def record_sheet(layout: Layout, session: Session, path: Path) -> int:
    """Record all verdicts of the sheet at `path`, or none on error. Return how many were new.

    Rows are matched by fact_id, since a spreadsheet turns 001 into 1.
    """
    if split_file_name(path)[1] not in READERS or not path.is_file():
        raise InputError(f"{path} is not a file of one of the kinds {', '.join(READERS)}.")
    try:
        judged_rows, problems = _read_sheet_verdicts(session, path)
    except FormatError as error:
        raise InputError(f"{path}: {error}") from None
    if problems:
        raise InputError("\n  ".join([f"{path}: no verdict was recorded.", *problems[:50]]))
    requests = [
        # An unedited reason belongs to the previous verdict, so it is dropped.
        VerdictRequest(
            tuple(fact["triple"]), row.verdict, "" if row.reason == fact["reason"] else row.reason
        )
        for fact, row in judged_rows
        if row.verdict != fact["verdict"]
    ]
    reviews = record_verdicts(layout, requests, session)
    log_warnings(list_type_warnings(session, reviews))
    return len(reviews)


def has_unrecorded_verdicts(session: Session, path: Path) -> bool:
    """Whether overwriting `path` would lose verdicts."""
    if split_file_name(path)[1] not in READERS or not path.is_file():
        return False
    try:
        judged_rows, problems = _read_sheet_verdicts(session, path)
    except FormatError:
        return False
    return bool(problems) or any(
        row.verdict not in fact["past_verdicts"] for fact, row in judged_rows
    )


def _read_sheet_verdicts(
    session: Session, path: Path
) -> tuple[list[tuple[dict[str, Any], SheetRow]], list[str]]:
    """Return the (fact, row) pairs that have a verdict, and the errors of the other rows."""
    rows, problems = {}, {}
    for record in read_fields(path, ["fact_id", "verdict"], SheetRow._fields):
        if isinstance(record, InvalidRecord):
            problems[record.line or 0] = record.reason
            continue
        cells = (convert_to_text(name, record.values.get(name)) or "" for name in SheetRow._fields)
        if (row := SheetRow(*(unescape_csv_cell(cell.strip()) for cell in cells))).verdict:
            rows[record.line] = row
    ids = json.dumps([row.fact_id for row in rows.values()])
    fact_rows = session.fetch_records(read_sql("reviews/sheet"), ids=ids)
    facts = {fact["sheet_id"]: fact for fact in fact_rows}
    relations = set(session.fetch_column("SELECT relation FROM relations"))
    judged_rows: dict[str, tuple[dict[str, Any], SheetRow]] = {}
    for line, row in rows.items():
        fact, verdict = facts.get(row.fact_id), VERDICT_BY_SPELLING.get(row.verdict.casefold())
        if not fact and row.relation not in relations and _is_totals_row(row):
            continue
        if not verdict:
            problems[line] = f"the verdict {row.verdict!r} is neither accept nor reject"
        elif not fact:
            problems[line] = f"no fact has the id {row.fact_id!r}"
        else:
            row = row._replace(verdict=verdict)
            if judged_rows.setdefault(fact["fact_id"], (fact, row))[1].verdict != verdict:
                problems[line] = "a row above gives the same fact the opposite verdict"
    messages = [f"line {number}: {problems[number]}" for number in sorted(problems)]
    return list(judged_rows.values()), messages


def _is_totals_row(row: SheetRow) -> bool:
    """Whether `row` has a count or a label in the verdict column, and no fact id."""
    has_id = len(row.fact_id) == len("f123456789abcdef") and row.fact_id.isalnum()
    is_count_or_label = row.verdict.isdigit() or row.verdict.casefold() not in VERDICT_BY_SPELLING
    return is_count_or_label and not has_id
