"""Request handlers that save verdicts, with an optimistic check of each fact's revision."""

import json
from typing import Literal

from pydantic import BaseModel, NonNegativeInt

from factmill.curation.journal import lock_for_append
from factmill.curation.verdicts import Triple, VerdictRequest, list_type_warnings, record_verdicts
from factmill.errors import InputError
from factmill.formats.reviews import Period
from factmill.linking.discovery.new_entities import build_provisional_id
from factmill.review.tables import Json, Tables

SINGLE_VALUED = "SELECT relation FROM relations WHERE single_valued"


class Change(BaseModel):
    head_id: str
    relation: str
    tail_id: str
    verdict: Literal["accepted", "rejected", "proposed"]
    reason: str = ""
    revision: int  # As displayed. See sql/review/active_verdicts.sql.
    is_undo: bool = False  # If set, an empty reason replaces the active one.
    corrected_to: Triple | None = None
    periods: tuple[Period, ...] | None = None
    # The displayed names. They are read only for an entity that a correction introduces.
    head: str = ""
    tail: str = ""

    def to_request(self) -> VerdictRequest:
        names = {self.head_id: self.head, self.tail_id: self.tail}.items()
        return VerdictRequest(
            (self.head_id, self.relation, self.tail_id),
            self.verdict,
            self.reason if self.reason or self.is_undo else None,
            self.corrected_to,
            {key: name for key, name in names if name and key == build_provisional_id(name)},
            self.periods,
            keeps_periods=not self.is_undo,
        )


def save_verdicts(
    tables: Tables, changes: list[Change], allow_conflicts: bool = False, is_retry: bool = False
) -> Json:
    """Save all of `changes` or none. The outcome is `saved`, `stale` or `conflicts`.

    With `is_retry`, an earlier attempt got no response, so it may have been saved already.
    """
    records = [change.model_dump() for change in changes]
    with lock_for_append(tables.layout.reviews):
        tables.refresh_tables()
        rows = tables.add_reviews(records)
        if is_retry and all(map(_is_saved, rows)):
            return {"outcome": "saved"}
        if stale := [row for row in rows if row["revision"] != row["review"]["revision"]]:
            return {"outcome": "stale", "facts": tables.add_names(stale)}
        ids = [key for change in changes for key in (change.head_id, change.tail_id)]
        requests = [change.to_request() for change in changes]
        new_ids = [key for request in requests for key in request.new_names]
        facts = json.dumps(records)
        if removed := tables.fetch_rows("removed_ids", facts=facts, ids=ids, new_ids=new_ids):
            raise InputError(f"{removed[0]['id']} has been removed, renamed or rejected. Reload.")
        if not allow_conflicts and (conflicts := list_conflicting_facts(tables, records)):
            return {"outcome": "conflicts", "facts": conflicts}
        reviews = record_verdicts(tables.layout, requests, tables.session)
        warnings = list_type_warnings(tables.session, reviews)
    return {"outcome": "saved", "warnings": warnings} if warnings else {"outcome": "saved"}


def get_unapplied_verdicts(tables: Tables, offset: NonNegativeInt = 0) -> Json:
    page = tables.fetch_triple_page("unapplied_verdicts", offset)
    return page | {"rows": tables.add_reviews(page["rows"])}


def get_skipped_decisions(tables: Tables, offset: NonNegativeInt = 0) -> Json:
    return tables.fetch_page("skipped_decisions", offset, path=tables.layout.identities.name)


def list_conflicting_facts(tables: Tables, changes: list[Json]) -> list[Json]:
    """Return the facts that conflict with accepted `changes` of single-valued relations."""
    accepted = {change["relation"] for change in changes if change["verdict"] == "accepted"}
    if accepted.isdisjoint(tables.session.fetch_column(SINGLE_VALUED)):
        return []
    conflicts = tables.fetch_rows("conflicts", facts=json.dumps(changes))
    return tables.add_reviews(tables.add_names(conflicts))


def _is_saved(change: Json) -> bool:
    review = change["review"]
    return (review["revision"], review["verdict"]) == (change["revision"] + 1, change["verdict"])
