"""The entities that people have accepted, as further rows of the KB."""

import json

from factmill.curation.judgements import Judgements
from factmill.layout import Layout
from factmill.sql.store import Store, compute_digest

STAMP = "accepted entities"


def read_accepted_entities(layout: Layout) -> str:
    """Return the active acceptances as the JSON that sql/identities/accepted.sql takes."""
    decisions = Judgements.read(layout).list_active_decisions()
    splits = (
        decision for decision in decisions if decision.decision == "split" and not decision.new_name
    )
    divided_ids = {key for decision in splits for key in (decision.entity_id, decision.new_id)}
    entities = [
        {"id": decision.new_id, "name": decision.new_name, "type": decision.new_type}
        | {"namesakes": decision.namesakes, "is_divided": decision.entity_id in divided_ids}
        for decision in decisions
        if decision.decision == "accept"
    ]
    return json.dumps(entities)


def are_accepted_entities_stale(store: Store, entities: str) -> bool:
    return (store.get_fingerprint(STAMP) or compute_digest("[]")) != compute_digest(entities)


def add_accepted_entities(store: Store, entities: str) -> None:
    """Add `entities` to `kb_rows`. Call it before ingest/kb."""
    store.run("identities/accepted", entities=entities)
    store.set_fingerprint(STAMP, compute_digest(entities))
