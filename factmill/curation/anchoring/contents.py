"""Finding the current version of a judged text after its document was renamed, moved or edited."""

import json
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import duckdb

from factmill.curation.anchoring.state import open_anchor_state
from factmill.errors import InputError
from factmill.formats.reviews import Anchor
from factmill.layout import Layout
from factmill.sql.connection import open_published
from factmill.sql.session import Session, read_sql


class Version(NamedTuple):
    """The last known version of a text, which may have left the corpus since.

    `candidates` are the texts that may be an edit of it, where that could not be determined.
    """

    doc_id: str
    content_id: str
    candidates: list[str]


def get_content_key(line_key: str, doc_id: str, content_id: str) -> str:
    """Return a text's key. Without `content_id`, it is that of `doc_id` at the line's first run."""
    return content_id or f"{line_key}:{doc_id}"


def track_contents(
    store: Session, layout: Layout, anchors: Iterable[tuple[str, Anchor]]
) -> dict[str, Version]:
    """Return the version of each anchored text, by content key. `anchors` come with line keys."""
    first_anchors: dict[str, Anchor] = {}
    names: dict[str, set[str]] = defaultdict(set)
    for line_key, anchor in anchors:
        key = get_content_key(line_key, anchor.doc_id, anchor.content_id)
        first_anchors.setdefault(key, anchor)
        names[key].add(anchor.text)
    if not first_anchors:
        return {}
    with open_anchor_state(layout, "contents") as anchor_state:
        references = []
        for key, anchor in first_anchors.items():
            doc_id, content_id, _ = anchor_state.get(key, (anchor.doc_id, anchor.content_id, []))
            references.append({"key": key, "doc_id": doc_id, "content_id": content_id})
        versions, missing_versions = {}, {}
        rows = store.query(read_sql("anchors/locate_contents"), items=json.dumps(references))
        for key, doc_id, content_id, is_present in rows.fetchall():
            # The third item of an entry is None for as long as the text is in the corpus.
            candidates = None if is_present else anchor_state.get(key, [None])[-1]
            versions[key] = Version(doc_id, content_id, candidates or [])
            if not is_present and candidates is None:
                missing_versions[key] = versions[key]
            anchor_state[key] = [doc_id, content_id, None if is_present else candidates or []]
        if missing_versions and layout.is_main_store:
            for key, version in _find_successors(store, layout, missing_versions, names).items():
                is_edit = version.content_id != missing_versions[key].content_id
                versions[key] = version
                anchor_state[key] = [*version[:2], None if is_edit else version.candidates]
    return versions


def _find_successors(
    store: Session, layout: Layout, missing_versions: dict[str, Version], names: dict[str, set[str]]
) -> dict[str, Version]:
    """Find each missing text's edit: a new text with the same `doc_id` and one of its `names`.

    An id of the form path:line shifts when rows are added, so it counts only if no other new text
    has such a name.
    """
    previous_contents = store.query("SELECT content_id FROM legacy_documents").to_arrow_table()
    with suppress(InputError, duckdb.Error), open_published(layout.published) as published:
        query = "SELECT content_id FROM document_contents"
        previous_contents = published.sql(query).to_arrow_table()
    store.connection.register("previous_contents", previous_contents)
    items = [
        {"key": key, "doc_id": version.doc_id, "names": sorted(names[key])}
        for key, version in missing_versions.items()
    ]
    rows = store.query(read_sql("anchors/successors"), items=json.dumps(items)).fetchall()
    store.connection.unregister("previous_contents")
    return {
        key: Version(missing_versions[key].doc_id, successor, [])
        if successor
        else missing_versions[key]._replace(candidates=candidates)
        for key, successor, candidates in rows
    }
