"""Validating and recording verdicts. Each `session` must have the review overlay."""

import json
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from types import MappingProxyType
from typing import Any, NamedTuple

from factmill.curation import journal
from factmill.curation.anchoring.capture import CaptureRequest, capture_anchors
from factmill.curation.overlay import open_with_overlay
from factmill.errors import InputError
from factmill.formats.reviews import Period, Review, parse_lists, serialize_line
from factmill.layout import Layout
from factmill.sql.session import Session, read_sql
from factmill.values import Value, is_value, parse_value

Triple = tuple[str, str, str]
NAME_FIELDS = ("head_name", "head_type", "tail_name", "tail_type")
TAIL_KIND = "SELECT mode(value_kind(tail_id)) FROM triples WHERE relation = $relation"


class VerdictRequest(NamedTuple):
    """A `reason` of None keeps the reason of an equal, active verdict.

    `corrected_to` marks the rejection in a correction. `new_names` names, by id, the entities that
    no table has yet. `periods` corrects an accepted fact's dates. Where it is None and
    `keeps_periods` is set, an earlier correction stays, and a proposed end is confirmed.
    """

    triple: Triple
    verdict: str
    reason: str | None = None
    corrected_to: Triple | None = None
    new_names: Mapping[str, str] = MappingProxyType({})
    periods: tuple[Period, ...] | None = None
    keeps_periods: bool = True


def resolve_triple(layout: Layout, session: Session, head: str, relation: str, tail: str) -> Triple:
    """Return the ids of a triple that is given by ids or by names."""
    head_id = resolve_id(session, "entity", head)
    relation_id = resolve_id(session, "relation", relation)
    kind = session.fetch_value(TAIL_KIND, relation=relation_id)
    if kind and (value := parse_typed_value(layout, tail)):
        return head_id, relation_id, value.convert_to_kind(kind).id
    return head_id, relation_id, resolve_id(session, "entity", tail)


def parse_typed_value(layout: Layout, text: str) -> Value | None:
    """Parse a date or an amount by the workspace's `passages.language` and `columns.date_order`."""
    from factmill.settings import load_settings

    settings = load_settings(layout.settings)
    return parse_value(text, settings.passages.language, settings.columns.date_order)


def resolve_id(session: Session, kind: str, reference: str, other_than: str | None = None) -> str:
    """Resolve `reference` as an id, a name or a former name, in that order. It must be unique."""
    ids: list[str] = session.fetch_column(read_sql("read/identify"), kind=kind, given=reference)
    if not ids:
        raise InputError(f"No {kind} has the id or the name {reference!r}.")
    if len(ids := [key for key in ids if key != other_than] or ids) > 1:
        choices = ", ".join(ids[:20])
        raise InputError(f"{reference!r} is ambiguous. Give one of these ids: {choices}.")
    return ids[0]


def record_verdicts(
    layout: Layout, requests: Iterable[VerdictRequest], session: Session | None = None
) -> list[Review]:
    """Validate, anchor and record the verdicts: all of them, or none."""
    if not (requests := list(requests)):
        return []
    sources = {request.corrected_to: request.triple for request in requests if request.corrected_to}
    with nullcontext(session) if session else open_with_overlay(layout) as overlay:
        facts = _describe_triples(overlay, [request.triple for request in requests])
        for request, fact in zip(requests, facts, strict=True):
            if request.verdict == "accepted" and (
                error := _find_error(overlay, request.triple, fact)
            ):
                raise InputError(error)
        captures = [
            CaptureRequest(triple, sources.get(triple, triple), verdict)
            for triple, verdict, *_ in requests
        ]
        anchor_fields = capture_anchors(overlay, captures)
        requests = _fill_periods(overlay, requests, facts)
    reviews = list(map(_make_review, requests, facts, anchor_fields, strict=True))
    journal.append_records(layout.reviews, map(serialize_line, reviews))
    return reviews


def validate_acceptance(session: Session, triple: Triple) -> tuple[str | None, list[str]]:
    """Return the error that accepting `triple` would raise, if any, and its warnings."""
    (fact,) = _describe_triples(session, [triple])
    return _find_error(session, triple, fact), _list_type_warnings(triple, fact)


def list_type_warnings(session: Session, reviews: Iterable[Review]) -> list[str]:
    """Return a warning for each accepted head or tail whose type does not fit the relation."""
    triples = [review[:3] for review in reviews if review.verdict == "accepted"]
    facts = _describe_triples(session, triples) if triples else []
    return [
        warning
        for triple, fact in zip(triples, facts, strict=True)
        for warning in _list_type_warnings(triple, fact)
    ]


def are_types_disjoint(types: Iterable[str], other_types: Iterable[str]) -> bool:
    """False if either has no type. Case is ignored, since a recogniser writes PERSON."""
    one, other = ({name.casefold() for name in names if name} for names in (types, other_types))
    return bool(one and other) and one.isdisjoint(other)


def _fill_periods(
    session: Session, requests: list[VerdictRequest], facts: list[dict[str, Any]]
) -> list[VerdictRequest]:
    rows = session.query(read_sql("reviews/periods"), ids=[fact["fact_id"] for fact in facts])
    periods = {key: tuple(Period(**item) for item in items) for key, items in rows.fetchall()}
    return [
        request._replace(periods=periods.get(fact["fact_id"]))
        if request.periods is None and request.keeps_periods
        else request
        for request, fact in zip(requests, facts, strict=True)
    ]


def _make_review(request: VerdictRequest, fact: dict[str, Any], anchors: dict[str, Any]) -> Review:
    reason = request.reason
    if reason is None:
        reason = fact["reason"] if fact["verdict"] == request.verdict else ""
    fields: dict[str, Any] = {name: fact[name] or "" for name in NAME_FIELDS}
    for role, entity_id in zip(("head", "tail"), request.triple[::2], strict=True):
        fields[f"{role}_name"] = fields[f"{role}_name"] or request.new_names.get(entity_id, "")
    fields |= parse_lists(anchors) | {"corrected_to": request.corrected_to or ()}
    fields["periods"] = request.periods if request.verdict == "accepted" else None
    reviewer, time = journal.get_reviewer_and_time(fact["last_reviewed_at"])
    return Review(*request.triple, request.verdict, reviewer, time, reason, **fields)


def _describe_triples(session: Session, triples: list[Triple]) -> list[dict[str, Any]]:
    facts = session.fetch_records(read_sql("reviews/describe"), triples=json.dumps(triples))
    for (_, _, tail_id), fact in zip(triples, facts, strict=True):
        if is_value(tail_id):
            value = Value.from_id(tail_id)
            fact |= {"tail_name": value.name, "tail_type": value.kind}
    return facts


def _find_error(session: Session, triple: Triple, fact: dict[str, Any]) -> str | None:
    head_id, _, tail_id = triple
    if is_value(head_id):
        return f"A date or a number cannot be the head, as in {' '.join(triple)}."
    if head_id == tail_id:
        return f"The head and the tail are the same entity in {' '.join(triple)}."
    # The query compares values, which is slow to plan, so `has_negatives` guards it.
    if fact["has_negatives"] and session.fetch_value(read_sql("reviews/denied"), ids=list(triple)):
        return f"The KB says that {' '.join(triple)} is false. Correct the KB to accept it."
    return None


def _list_type_warnings(triple: Triple, fact: dict[str, Any]) -> list[str]:
    return [
        f"The types do not fit: {fact[f'{role}_name']} is of the type {types}, and the {role} of "
        f"{triple[1]} is one of: {', '.join(expected)}."
        for role in ("head", "tail")
        if are_types_disjoint(
            (types := fact[f"{role}_type"] or "").split("|"),
            expected := fact[f"{role}_types"] or [],
        )
    ]
