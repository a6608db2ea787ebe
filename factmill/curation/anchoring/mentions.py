"""Finding the current linked mention at each anchor."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from factmill.curation.anchoring.contents import Version, get_content_key
from factmill.formats.reviews import Anchor
from factmill.sql.session import Session, read_sql


class LinkedMention(NamedTuple):
    """`found_id` is the linker's id, before decisions. `entity_id` is None if it was rejected."""

    entity_id: str | None
    found_id: str
    name: str
    type: str


def locate_mentions(
    store: Session, versions: Mapping[str, Version], anchors: Mapping[str, tuple[str, Anchor]]
) -> tuple[dict[str, str], dict[str, LinkedMention]]:
    """Return the content id of each anchor's text and its mention, if any, by the anchor's key.

    `anchors` has each anchor with the key of its line, and `versions` is from `track_contents`.
    """
    content_ids, items = {}, []
    for key, (line_key, anchor) in anchors.items():
        if version := versions.get(get_content_key(line_key, anchor.doc_id, anchor.content_id)):
            content_ids[key] = version.content_id
            is_unedited = version.content_id == anchor.content_id
            fields = {"key": key, "content_id": version.content_id, "is_unedited": is_unedited}
            items.append(anchor._asdict() | fields)
    if not items:
        return {}, {}
    rows = store.query(read_sql("anchors/linked_mentions"), anchors=json.dumps(items)).fetchall()
    return content_ids, {key: LinkedMention(*fields) for key, *fields in rows}
