"""Finding the ids that the linker currently assigns to the mentions of each decided entity.

A new entity's id is a hash of its name and type, so another model may give its mentions other ids.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from factmill.curation.anchoring.capture import MAX_SAMPLED_DOCUMENTS
from factmill.curation.anchoring.contents import track_contents
from factmill.curation.anchoring.mentions import locate_mentions
from factmill.curation.anchoring.state import open_anchor_state
from factmill.formats.reviews import Anchor, Decision
from factmill.ids import is_provisional
from factmill.layout import Layout
from factmill.sql.session import Session, read_sql
from factmill.storage.published import fetch_published

TARGET_ROLE = "target"  # Of the anchors of a decision's `new_id`.
LINKED_CONTENTS = "SELECT content_id FROM linked WHERE content_id IN $ids::VARCHAR[]"


class DecidedEntity(NamedTuple):
    """A new entity that is the subject or the target of `decision`."""

    decision: Decision
    entity_id: str
    name: str
    anchors: tuple[Anchor, ...]

    @property
    def key(self) -> str:
        return f"{self.decision.decided_at}:{self.entity_id}"


class Successor(NamedTuple):
    """Another id that the linker gives to mentions of `entity`.

    `former_ids` are the new entities that the mentions of `found_id` had before it appeared.
    """

    entity: DecidedEntity
    found_id: str
    name: str
    former_ids: list[str]


def trace_decided_entities(
    store: Session,
    layout: Layout,
    decisions: list[Decision],
    are_related: Callable[[str, str], bool],
) -> tuple[list[Successor], list[DecidedEntity]]:
    """Return the successors, and the entities of which the linker finds no anchored mention.

    An id that `are_related` connects with the entity is no successor. Once all anchored mentions
    are gone, the last successors are kept.
    """
    if not (entities := _backfill_anchors(store, layout, list(_list_entities(decisions)))):
        return [], []
    anchors = {
        f"{entity.key}:{index}": (entity.key, anchor)
        for entity in entities
        for index, anchor in enumerate(entity.anchors)
    }
    versions = track_contents(store, layout, anchors.values())
    content_ids, mentions = locate_mentions(store, versions, anchors)
    linked_ids = set(store.fetch_column(LINKED_CONTENTS, ids=list(set(content_ids.values()))))
    linked_keys = {anchors[key][0] for key, text_id in content_ids.items() if text_id in linked_ids}
    found_names: dict[str, dict[str, str]] = defaultdict(dict)
    for key, mention in sorted(mentions.items()):
        found_names[anchors[key][0]].setdefault(mention.found_id, mention.name)
    with open_anchor_state(layout, "successors") as anchor_state:
        for entity in entities:
            if entity.key not in found_names:
                continue
            stored_entry = anchor_state.pop(entity.key, {})
            if entry := {
                found_id: stored_entry.get(found_id)
                or [name, _read_former_ids(store, layout, found_id)]
                for found_id, name in found_names[entity.key].items()
                if found_id != entity.entity_id and not are_related(found_id, entity.entity_id)
            }:
                anchor_state[entity.key] = entry
    successors = [
        Successor(entity, found_id, *fields)
        for entity in entities
        for found_id, fields in anchor_state.get(entity.key, {}).items()
    ]
    undetected_keys = linked_keys - found_names.keys()
    return successors, [entity for entity in entities if entity.key in undetected_keys]


def _list_entities(decisions: list[Decision]) -> Iterator[DecidedEntity]:
    """Yield the subjects and new targets, except a split's subject, which is matched per text."""
    for decision in decisions:
        if decision.decision != "split":
            anchors = tuple(anchor for anchor in decision.anchors if anchor.role != TARGET_ROLE)
            name = decision.name or decision.entity_id
            yield DecidedEntity(decision, decision.entity_id, name, anchors)
        if decision.new_name and is_provisional(decision.new_id):
            anchors = tuple(anchor for anchor in decision.anchors if anchor.role == TARGET_ROLE)
            yield DecidedEntity(decision, decision.new_id, decision.new_name, anchors)


def _backfill_anchors(
    store: Session, layout: Layout, entities: list[DecidedEntity]
) -> list[DecidedEntity]:
    """Anchor the lines that were written by hand or by an earlier version, at their first run."""
    if not (unanchored := [entity for entity in entities if not entity.anchors]):
        return entities
    with open_anchor_state(layout, "decisions") as anchor_state:
        if ids := [entity.entity_id for entity in unanchored if entity.key not in anchor_state]:
            query = read_sql("anchors/sample_linked")
            rows = store.query(query, ids=json.dumps(ids), max_sampled=MAX_SAMPLED_DOCUMENTS)
            sampled = dict(rows.fetchall())
            for entity in unanchored:
                if entity.entity_id in sampled:
                    anchor_state.setdefault(entity.key, sampled[entity.entity_id])
    stored = {key: tuple(Anchor(**item) for item in items) for key, items in anchor_state.items()}
    return [
        entity._replace(anchors=entity.anchors or stored.get(entity.key, ())) for entity in entities
    ]


def _read_former_ids(store: Session, layout: Layout, found_id: str) -> list[str]:
    if not is_provisional(found_id):
        return []
    query = """
        SELECT doc_id, start_char, end_char FROM names_found JOIN documents USING (content_id)
        WHERE found_id = $id
    """
    spans = json.dumps(store.fetch_records(query, id=found_id))
    rows = fetch_published(layout, read_sql("anchors/former_entities"), spans=spans)
    return [row["entity_id"] for row in rows if is_provisional(row["entity_id"])]
