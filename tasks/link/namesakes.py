"""Separate ids for the new entities that share a name and whose texts give conflicting traits."""

from factmill.linking.discovery.new_entities import build_provisional_id
from factmill.linking.recognised.traits import Traits, label_namesakes
from factmill.sql.session import read_sql
from factmill.sql.store import Store, to_table


def assign_namesake_ids(store: Store) -> None:
    """Update `namesake_ids`, and add the texts that it changes to `stale_contents`."""
    rows = []
    for entity_id, texts in store.query(read_sql("link/differing_traits")).fetchall():
        traits = {content_id: Traits(year, tuple(fields)) for content_id, year, fields in texts}
        labels = label_namesakes(list(traits.values()))
        rows += [
            (content_id, entity_id, build_provisional_id(f"{entity_id} {labels[text_traits]}"))
            for content_id, text_traits in traits.items()
            if text_traits in labels
        ]
    store.register_table("assigned_namesakes", to_table(rows, store.get_schema("namesake_ids")))
    store.run("link/keep_namesakes")
