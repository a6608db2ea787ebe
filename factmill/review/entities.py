"""Request handlers that search for entities, describe one, and record identity decisions."""

from typing import Literal

from pydantic import NonNegativeInt

from factmill.curation import identities
from factmill.curation.verdicts import parse_typed_value
from factmill.errors import InputError
from factmill.ids import is_provisional
from factmill.linking.discovery.new_entities import build_provisional_id
from factmill.operations.explain import describe_entity
from factmill.review.tables import PAGE_SIZE, Json, Tables

TRIPLES_IN_PROFILE = 4


def search_entities(
    tables: Tables, text: str = "", documents: bool = False, values: bool = False
) -> Json:
    """Search entities for `text`, and optionally `documents` and `values` (dates and numbers).

    In the result, `more` is true if a list was truncated, and `new_entity` is the entity that
    `text` would introduce, if none has that name.
    """
    results: Json = {"entities": [], "documents": []}
    if words := text.split():
        parameters = {"text": text.strip(), "limit": PAGE_SIZE + 1}
        longest = max(words, key=lambda word: sum(map(str.isalnum, word)))
        results["entities"] = tables.fetch_rows(
            "search_entities", words=words, longest=longest, **parameters
        )
        if documents:
            results["documents"] = tables.fetch_rows("search_documents", **parameters)
    if values and (value := parse_typed_value(tables.layout, text)):
        results["entities"].insert(0, describe_entity(tables.session, value.id))
    new_entity = {"entity_id": build_provisional_id(name := " ".join(words)), "name": name}
    is_taken = any(row["name"].casefold() == name.casefold() for row in results["entities"])
    has_more = any(len(rows) > PAGE_SIZE for rows in results.values())
    pages = {key: rows[:PAGE_SIZE] for key, rows in results.items()}
    return pages | {"more": has_more, "new_entity": None if is_taken else new_entity}


def get_entity(tables: Tables, id: str) -> Json:
    """Return the entity `id`. A former id is resolved to the current one."""
    fetch_records, entity_id = tables.session.fetch_records, tables.follow_id(id)
    description = describe_entity(tables.session, entity_id)
    rows = fetch_records("FROM entities WHERE entity_id = $id", id=entity_id)
    if not rows and description["name"] == entity_id:
        raise InputError(f"No entity has the id {id!r}.")
    alias_query = "SELECT alias FROM aliases WHERE entity_id = $id"
    return description | {
        "provisional": is_provisional(entity_id),
        "former_name": tables.get_names([id])[id] if entity_id != id else None,
        "aliases": tables.session.fetch_column(alias_query, id=entity_id),
        "namesakes": tables.fetch_rows("namesakes", id=entity_id, limit=PAGE_SIZE),
        "decisions": fetch_records("FROM decisions WHERE entity_id = $id", id=entity_id),
    }


def build_profile(tables: Tables, description: Json) -> Json:
    """Add a few KB triples to `description`, to distinguish the entity from a homonym."""
    parameters = {"id": description["entity_id"], "limit": TRIPLES_IN_PROFILE}
    return description | {"kb_triples": tables.fetch_triple_page("entity_triples", 0, **parameters)}


def get_entity_triples(tables: Tables, id: str, offset: NonNegativeInt = 0) -> Json:
    return tables.fetch_triple_page("entity_triples", offset, id=id)


def get_entity_facts(tables: Tables, id: str, offset: NonNegativeInt = 0) -> Json:
    return tables.fetch_page("entity_facts", offset, id=id)


def get_entity_documents(tables: Tables, id: str, offset: NonNegativeInt = 0) -> Json:
    return tables.fetch_page("entity_documents", offset, id=id)


def get_new_entities(tables: Tables, offset: NonNegativeInt = 0) -> Json:
    return tables.fetch_page("new_entities", offset)


def get_decisions(tables: Tables, offset: NonNegativeInt = 0) -> Json:
    return tables.fetch_page("decisions", offset)


def get_decision_warnings(tables: Tables, id: str, decision: str, into: str = "") -> Json:
    return {"warnings": identities.list_decision_warnings(tables.session, id, decision, into)}


def record_entity_decision(
    tables: Tables,
    id: str,
    decision: Literal["accept", "merge", "split", "reject", "undo"],
    decision_count: int,
    into: str = "",
    doc_ids: tuple[str, ...] = (),
) -> Json:
    """Record `decision`, unless the entity's number of decisions differs from `decision_count`."""
    layout, session = tables.layout, tables.session
    query = "SELECT count(*) FROM decisions WHERE entity_id = $id"
    if session.fetch_value(query, id=id) != decision_count:
        raise InputError("This entity was decided on elsewhere meanwhile. Reload the page to see.")
    match decision:
        case "accept":
            identities.accept_entity(layout, session, id)
        case "merge":
            identities.merge_entity(layout, session, id, into)
        case "split":
            identities.split_entity(layout, session, id, list(doc_ids))
        case "reject":
            identities.reject_entity(layout, session, id)
        case "undo":
            identities.undo_entity(layout, session, id)
    return {}
