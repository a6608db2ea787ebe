"""The map from each former id to its current id.

It combines the KB's redirects, identity decisions, and new entities whose id has changed.
"""

import json
from collections.abc import Iterable
from typing import Any

from factmill.atomic import write_text
from factmill.curation.decision_map import DecisionMap, resolve_chain
from factmill.curation.entity_index import EntityIndex, find_by_name
from factmill.curation.judgements import Judgements
from factmill.ids import is_provisional
from factmill.layout import Layout
from factmill.sql.session import Session, read_sql
from factmill.storage.history import read_json
from factmill.storage.published import fetch_published


def load_identity_decisions(store: Session, layout: Layout) -> str:
    """Make `identity_decisions` for linking, and return its digest."""
    rows = DecisionMap(store, Judgements.read(layout)).list_link_rows()
    store.run("identities/for_linking", rows=json.dumps([row._asdict() for row in rows]))
    query = "SELECT md5(list(d ORDER BY d)::VARCHAR) FROM identity_decisions AS d"
    return str(store.fetch_value(query))


def follow_identities(store: Session, judgements: Judgements, decisions: DecisionMap) -> None:
    """Make `id_map`, after linking."""
    merges = decisions.merges
    next_ids = _find_moves(store, judgements, decisions) | merges
    final_ids = {key: resolve_chain(key, next_ids)[-1] for key in next_ids}
    existing_ids = _filter_existing_ids(store, filter(None, final_ids.values()))
    rows = [
        (key, final_id, "decision" if key in merges else "mentions")
        for key, final_id in final_ids.items()
        if final_id != key and (key in merges or final_id is None or final_id in existing_ids)
    ]
    store.run("identities/id_map", rows=json.dumps(rows))


def _find_moves(store: Session, judgements: Judgements, decisions: DecisionMap) -> dict[str, str]:
    """Return the new entities whose id has changed, and persist them in history/moved.json.

    A missing entity maps to the one that now has its mentions, or else to the one that has
    entered the KB with its name and type. A move ends when the entity returns, or when the KB
    entity loses that name.
    """
    path = judgements.layout.history / "moved.json"
    stored_moves: dict[str, str] = read_json(path)
    named_entities: dict[str, dict[str, Any]] = {
        key: {"id": key, "name": name, "type": entity_type}
        for _, review in judgements.reviews
        for key, name, entity_type in [
            (review.head_id, review.head_name, review.head_type),
            (review.tail_id, review.tail_name, review.tail_type),
        ]
        if is_provisional(key) and name
    }
    kb = EntityIndex(store, stored_moves.values())
    existing_ids = _filter_existing_ids(store, [*stored_moves, *named_entities])
    moves = {
        old_id: new_id
        for old_id, stored_id in stored_moves.items()
        if old_id not in existing_ids
        and (new_id := kb.redirect_id(stored_id))
        and (
            is_provisional(new_id)
            or kb.has_name(new_id, named_entities.get(old_id, {}).get("name", ""))
        )
    }
    resolved_ids = existing_ids | moves.keys()
    missing = {key: row for key, row in named_entities.items() if key not in resolved_ids}
    missing |= _read_removed_entities(store, judgements.layout)
    excluded_ids = {*decisions.merges, *decisions.unconfirmed.values()}
    if rows := [row for key, row in missing.items() if key not in excluded_ids]:
        undivided_rows = [row for row in rows if row["id"] not in decisions.divided_ids]
        moves |= find_by_name(store, undivided_rows)
        by_mentions = store.query(read_sql("identities/by_mentions"), entities=json.dumps(rows))
        moves |= dict(by_mentions.fetchall())
    if moves != stored_moves and judgements.layout.is_main_store:
        write_text(path, json.dumps(moves, indent=0))
    return moves


def _read_removed_entities(store: Session, layout: Layout) -> dict[str, dict[str, Any]]:
    """Return the new entities that the last run published and that are no longer mentioned."""
    rows = fetch_published(layout, "SELECT entity_id FROM entities WHERE provisional", store)
    published_ids = {row["entity_id"] for row in rows}
    if not (ids := published_ids - _filter_existing_ids(store, published_ids)):
        return {}
    rows = fetch_published(layout, read_sql("identities/published"), store, ids=json.dumps([*ids]))
    return {row["id"]: row for row in rows}


def _filter_existing_ids(store: Session, ids: Iterable[str]) -> set[str]:
    if not (id_list := list(ids)):
        return set()
    query = """
        SELECT entity_id FROM entities
        WHERE entity_id IN (SELECT unnest(from_json($ids, '["VARCHAR"]')))
    """
    return set(store.fetch_column(query, ids=json.dumps(id_list)))
