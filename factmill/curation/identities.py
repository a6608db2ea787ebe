"""Recording identity decisions on entities. Each function takes a session with the overlay."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

from factmill.curation import journal
from factmill.curation.anchoring.capture import MAX_SAMPLED_DOCUMENTS
from factmill.curation.anchoring.decided_entities import TARGET_ROLE
from factmill.curation.decision_map import resolve_chain
from factmill.curation.judgements import Judgements
from factmill.curation.verdicts import are_types_disjoint, resolve_id
from factmill.errors import InputError
from factmill.formats.reviews import Anchor, Decision, serialize_line
from factmill.ids import LOCAL_PREFIX, PROVISIONAL_PREFIX, is_provisional
from factmill.layout import Layout
from factmill.sql.session import Session, read_sql

NAMESAKES = """
    SELECT DISTINCT entity_id FROM aliases WHERE name_key(alias) = name_key($name) ORDER BY ALL
"""
MERGES = "SELECT entity_id, new_id FROM decisions WHERE decision <> 'split'"


def accept_entity(
    layout: Layout, session: Session, entity: str, types: Sequence[str] = (), reason: str = ""
) -> Decision:
    """Accept the new `entity`, with `types`, or else with those of its types that the KB uses."""
    entity_id = _resolve_undecided_entity(session, entity)
    name, _ = _describe_entity(session, entity_id)
    types = [types] if isinstance(types, str) else types
    types = types or session.fetch_value(read_sql("identities/kb_types"), id=entity_id) or []
    fields = {
        "new_id": LOCAL_PREFIX + entity_id.removeprefix(PROVISIONAL_PREFIX),
        "new_name": name,
        "new_type": "|".join(types),
        "namesakes": _list_namesake_ids(session, name),
    }
    return _record_decision(layout, session, entity_id, "accept", reason, **fields)


def merge_entity(
    layout: Layout, session: Session, entity: str, into: str, reason: str = ""
) -> Decision:
    """Merge the new `entity` into the entity `into`, which is new too or in the KB."""
    entity_id = _resolve_undecided_entity(session, entity)
    target = _describe_target(session, entity_id, into)
    return _record_decision(layout, session, entity_id, "merge", reason, **target)


def reject_entity(layout: Layout, session: Session, entity: str, reason: str = "") -> Decision:
    """Record that the new `entity` is not an entity."""
    entity_id = _resolve_undecided_entity(session, entity)
    return _record_decision(layout, session, entity_id, "reject", reason)


def split_entity(
    layout: Layout,
    session: Session,
    entity: str,
    doc_ids: Sequence[str],
    into: str | None = None,
    reason: str = "",
) -> Decision:
    """Reassign the mentions of `entity` in `doc_ids` to `into`, or else to a new entity."""
    entity_id = resolve_id(session, "entity", entity)
    _check_entity_undecided(session, entity_id, entity)
    documents = tuple(sorted({doc_ids} if isinstance(doc_ids, str) else set(doc_ids)))
    rows = session.query(read_sql("anchors/split"), id=entity_id, doc_ids=list(documents))
    anchors = tuple(Anchor(*row) for row in rows.fetchall())
    if not documents or {anchor.doc_id for anchor in anchors} != set(documents):
        query = "SELECT DISTINCT doc_id FROM mentions WHERE entity_id = $id ORDER BY ALL LIMIT 20"
        mentioning_doc_ids = session.fetch_column(query, id=entity_id)
        raise InputError(
            f"A split needs some of the documents that mention {entity}: "
            f"{', '.join(mentioning_doc_ids) or 'there are none'}."
        )
    if into:
        target = _describe_target(session, entity_id, into)
    else:
        name, types = _describe_entity(session, entity_id)
        texts = sorted({anchor.content_id or anchor.doc_id for anchor in anchors})
        key = hashlib.sha256(json.dumps([entity_id, texts]).encode()).hexdigest()[:12]
        namesakes = _list_namesake_ids(session, name)
        target = {"new_id": PROVISIONAL_PREFIX + key, "new_type": types, "namesakes": namesakes}
    return _record_decision(
        layout, session, entity_id, "split", reason, doc_ids=documents, anchors=anchors, **target
    )


def undo_entity(layout: Layout, session: Session, entity: str) -> Decision:
    """Undo the last active decision on `entity`, and return that decision."""
    entity_id = resolve_id(session, "decided entity", entity)
    with journal.lock_for_append(layout.identities):
        for decision in reversed(Judgements.read(layout).list_active_decisions()):
            if decision.entity_id == entity_id:
                _record_decision(layout, session, entity_id, "undo", "", name=decision.name)
                return decision
    raise InputError(f"There is no active decision on {entity}.")


def list_decision_warnings(session: Session, entity_id: str, kind: str, new_id: str) -> list[str]:
    """Return the warnings for a decision of that `kind`, whether or not it is recorded."""
    name, types = _describe_entity(session, entity_id)
    if kind == "reject":
        merges = dict(session.query(MERGES).fetchall())
        merged_ids = [key for key in merges if entity_id in resolve_chain(key, merges)[1:]]
        names = [_describe_entity(session, key)[0] for key in merged_ids if key != entity_id]
        return [f"This also rejects {other}, which was merged into {name}." for other in names]
    new_name, new_types = _describe_entity(session, new_id)
    if not are_types_disjoint(types.split("|"), new_types.split("|")):
        return []
    mismatch = f"{name} is of the type {types}, and {new_name} of the type {new_types}"
    return [f"The types do not fit: {mismatch}."]


def _resolve_undecided_entity(session: Session, reference: str) -> str:
    entity_id = resolve_id(session, "new entity", reference)
    _check_entity_undecided(session, entity_id, reference)
    return entity_id


def _check_entity_undecided(session: Session, entity_id: str, reference: str) -> None:
    query = "SELECT decision FROM decisions WHERE entity_id = $id AND decision <> 'split'"
    if decision := session.fetch_value(query, id=entity_id):
        raise InputError(f"There is a decision to {decision} {reference} already. Undo it first.")


def _describe_entity(session: Session, entity_id: str) -> tuple[str, str]:
    """Return the name and the |-joined types of `entity_id`. Both are empty if it is unknown."""
    rows = session.query(read_sql("identities/describe"), id=entity_id).fetchall()
    return rows[0] if rows else ("", "")


def _list_namesake_ids(session: Session, name: str) -> tuple[str, ...]:
    return tuple(session.fetch_column(NAMESAKES, name=name))


def _describe_target(session: Session, entity_id: str, reference: str) -> dict[str, Any]:
    new_id = resolve_id(session, "entity", reference, other_than=entity_id)
    chain = resolve_chain(new_id, dict(session.query(MERGES).fetchall()))
    if entity_id in chain:
        raise InputError(f"{reference} is that same entity already.")
    if None in chain or not session.fetch_value("FROM entities WHERE entity_id = $id", id=new_id):
        raise InputError(f"{reference} is no longer an entity.")
    name, types = _describe_entity(session, new_id)
    namesakes = _list_namesake_ids(session, name)
    return {"new_id": new_id, "new_name": name, "new_type": types, "namesakes": namesakes}


def _sample_anchors(session: Session, entity_id: str, role: str) -> tuple[Anchor, ...]:
    query = read_sql("anchors/sample")
    rows = session.query(query, id=entity_id, max_sampled=MAX_SAMPLED_DOCUMENTS)
    return tuple(Anchor(*row)._replace(role=role) for row in rows.fetchall())


def _record_decision(
    layout: Layout, session: Session, entity_id: str, kind: str, reason: str, **fields: Any
) -> Decision:
    query = "SELECT max(decided_at) FROM decision_lines WHERE entity_id = $id"
    reviewer, time = journal.get_reviewer_and_time(session.fetch_value(query, id=entity_id))
    name, _ = _describe_entity(session, entity_id)
    decision = Decision(entity_id, name, kind, reviewer, time, reason)._replace(**fields)
    anchors = decision.anchors
    if kind not in ("split", "undo"):
        anchors += _sample_anchors(session, entity_id, "")
    if decision.new_name and is_provisional(decision.new_id):
        anchors += _sample_anchors(session, decision.new_id, TARGET_ROLE)
    decision = decision._replace(anchors=anchors)
    record = {field: value for field, value in serialize_line(decision).items() if value}
    journal.append_records(layout.identities, [record])
    return decision
