"""The request handler for a document's full text and mentions."""

from factmill.errors import InputError
from factmill.operations.document_text import read_document_text
from factmill.review.tables import Json, Tables


def get_document(tables: Tables, id: str) -> Json:
    """Return the document `id`. Its text is read outside the lock, as a large file is slow."""
    with tables.lock_and_refresh():
        rows = tables.session.fetch_records("FROM documents WHERE doc_id = $id", id=id)
        mentions = tables.fetch_rows("mentions", id=id)
        names = tables.get_names([row["entity_id"] for row in mentions if row["entity_id"]])
    if not rows:
        raise InputError(f"No document has the id {id!r}.")
    metadata = rows[0]
    text = metadata.pop("extracted_text") or read_document_text(tables.layout, metadata["path"], id)
    is_changed = any(text[row["start_char"] : row["end_char"]] != row["text"] for row in mentions)
    segments = _split_at_mentions(text, [] if is_changed else mentions)
    return metadata | {"segments": segments, "names": names, "changed": is_changed}


def _split_at_mentions(text: str, mentions: list[Json]) -> list[str | Json]:
    """Return alternating text and mentions. Of overlapping ones, the first and longest is kept."""
    segments: list[str | Json] = []
    offset = 0
    for mention in mentions:
        if mention["start_char"] >= offset:
            segments += [text[offset : mention["start_char"]], mention]
            offset = mention["end_char"]
    return [*segments, text[offset:]]
