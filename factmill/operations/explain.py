"""`explain`: a fact's evidence and score components, or the stage that dropped it."""

from factmill.curation.verdicts import Triple
from factmill.errors import InputError
from factmill.explanation import Explanation, ResultRow
from factmill.layout import Layout
from factmill.sql.session import Session, read_sql
from factmill.storage.registry import Registry
from factmill.values import Value, is_value

FACT = """
    FROM facts WHERE fact_id = (
        SELECT fact_id_of(head_of($head, $tail, flag), $relation, tail_of($head, $tail, flag))
        FROM (SELECT bool_or(is_symmetric) AS flag FROM relations WHERE relation = $relation)
    )
"""
NEGATIVE = """
    SELECT true FROM negatives
    WHERE head_id = $head AND relation = $relation AND coalesce(tail_id = $tail, true)
"""
VERDICT_PROBLEM = """
    SELECT 'The verdict "' || verdict || '" ' || problem || '.' FROM judged
    WHERE problem IS NOT NULL AND relation = $relation
        AND oriented([$head, $relation, $tail], is_symmetric) = [head_id, relation, tail_id]
    ORDER BY position DESC
"""
OTHER_PRECISION = """
    SELECT tail FROM facts
    WHERE head_id = $head AND relation = $relation AND supported
        AND is_value(tail_id) AND values_agree(tail_id, $tail)
    ORDER BY score DESC
"""
AGREEING_VALUES = """
    FROM (SELECT DISTINCT entity_id FROM mentions WHERE is_value(entity_id))
    WHERE values_agree(entity_id, $id)
"""
PERIODS = """
    SELECT periods.*, head || ' ' || relation || ' ' || tail AS successor
    FROM fact_periods AS periods LEFT JOIN facts ON facts.fact_id = ended_by
    WHERE periods.fact_id = $id AND (periods.valid_from IS NOT NULL OR periods.ended)
    ORDER BY period
"""
TIME_QUERIES = [
    PERIODS,
    "FROM time_evidence WHERE fact_id = $id ORDER BY ended DESC, score DESC, doc_id, text LIMIT 5",
    "FROM fact_qualifiers WHERE fact_id = $id ORDER BY qualifier, score DESC, value_id",
]
TYPES = """
    SELECT type || if(source = 'kb', '', ' (' || source || ')'), source = 'kb'
    FROM entity_types WHERE entity_id = $id ORDER BY type
"""


def explain_triple(layout: Layout, session: Session, triple: Triple) -> Explanation:
    """Explain `triple`. `session` must have the review overlay."""
    head_id, relation, tail_id = triple
    facts = session.fetch_records(FACT, head=head_id, relation=relation, tail=tail_id)
    evidence = []
    if fact := next(iter(facts), None):
        head_id, tail_id = fact["head_id"], fact["tail_id"]
        query = "FROM evidence WHERE fact_id = $id ORDER BY rank"
        evidence = session.fetch_records(query, id=fact["fact_id"])
    head, tail = describe_entity(session, head_id), describe_entity(session, tail_id)
    lost_at, reason = None, None
    if not (evidence or (fact and fact["in_kb"] and fact["ended"])):
        lost_at, reason = _diagnose_missing_fact(layout, session, head, relation, tail)
    passage = _read_passage(layout, session, head_id, tail_id) if lost_at == "low score" else None
    problem = session.fetch_value(VERDICT_PROBLEM, head=head_id, relation=relation, tail=tail_id)
    temporal_rows = [
        session.fetch_records(query, id=fact["fact_id"]) if fact else [] for query in TIME_QUERIES
    ]
    return Explanation(
        head, relation, tail, fact, evidence, lost_at, reason, passage, problem, *temporal_rows
    )


def describe_entity(session: Session, entity_id: str) -> ResultRow:
    types = session.query(TYPES, id=entity_id).fetchall()
    name = session.fetch_value(read_sql("identities/describe"), id=entity_id)
    if is_value(entity_id):
        value = Value.from_id(entity_id)
        name, types = value.name, [(value.kind, True)]
    return {
        "entity_id": entity_id,
        "name": name or entity_id,
        "types": [label for label, _ in types],
        "kb_types": [label for label, in_kb in types if in_kb],
    }


def _diagnose_missing_fact(
    layout: Layout, session: Session, head: ResultRow, relation: str, tail: ResultRow
) -> tuple[str, str]:
    ids = {"head": head["entity_id"], "tail": tail["entity_id"]}
    if session.fetch_value(NEGATIVE, relation=relation, **ids):
        return "known false", "The KB says that it is false."
    for entity, key in zip((head, tail), ids.values(), strict=True):
        if session.fetch_value("FROM rejected_entities WHERE entity_id = $id", id=key):
            return "rejected entity", (
                f"{entity['name']} was rejected as an entity. To take that back, use "
                "`factmill entity undo`."
            )
    if is_value(ids["tail"]) and (
        other := session.fetch_value(OTHER_PRECISION, relation=relation, **ids)
    ):
        return "other precision", f"The documents give it as {other}, and that fact was found."
    tail_ids = _list_agreeing_ids(session, ids["tail"])
    counts = session.query(read_sql("read/cooccurrences"), head=ids["head"], tail_ids=tail_ids)
    *mention_counts, cooccurrence_count = counts.fetchall()[0]
    if not cooccurrence_count and (homonyms := _list_shared_names(layout, session, ids)):
        return "shared name", (
            f"They may be in one passage, but several entities are called {' or '.join(homonyms)}"
            ", and nothing settled which is meant. See ambiguous_mentions, or block the alias for "
            "the others."
        )
    for entity, count in zip((head, tail), mention_counts, strict=True):
        if not count:
            return "no mention", (
                f"No document names {entity['name']}. Add an alias, or look in ambiguous_mentions."
            )
    if not cooccurrence_count:
        return "never together", "Both are mentioned, but never in one passage."
    metadata = Registry(layout).get_live_model()
    if not metadata or relation not in metadata.relations:
        return "not learned", f"No live model has learned {relation}. See relation_coverage."
    signature = metadata.signatures[metadata.relations.index(relation)]
    for role, entity in {"head": head, "tail": tail}.items():
        allowed, actual = signature[f"{role}_types"], entity["kb_types"]
        if allowed and actual and set(allowed).isdisjoint(actual):
            return "types do not fit", f"The {role} of {relation} is one of: {', '.join(allowed)}."
    suffix = "" if metadata.settings.get("reader") == "passage" else ", or they share no sentence"
    return "low score", f"They share a passage, but score below facts.min_score{suffix}."


def _list_agreeing_ids(session: Session, entity_id: str) -> list[str]:
    """Return `entity_id` and, for a value, the mentioned values that agree with it."""
    if not is_value(entity_id):
        return [entity_id]
    return [entity_id, *session.fetch_column(AGREEING_VALUES, id=entity_id)]


def _read_passage(layout: Layout, session: Session, head_id: str, tail_id: str) -> ResultRow | None:
    """Return the passage in which the two are closest, with the columns of `evidence`.

    None if its document cannot be read, or has changed since the last run.
    """
    from factmill.operations.document_text import read_document_text

    query, tail_ids = read_sql("read/closest_passage"), _list_agreeing_ids(session, tail_id)
    (row,) = session.fetch_records(query, head=head_id, tail_ids=tail_ids)
    try:
        text = row.pop("extracted_text") or read_document_text(layout, row["path"], row["doc_id"])
    except InputError:
        return None
    row["text"] = text[row["start_char"] : row["end_char"]]
    is_unchanged = all(
        row["text"][row[f"{role}_start"] : row[f"{role}_end"]] == row[f"{role}_text"]
        for role in ("head", "tail")
    )
    return row if is_unchanged else None


def _list_shared_names(layout: Layout, session: Session, ids: dict[str, str]) -> list[str]:
    from factmill.settings import load_settings

    max_distance = load_settings(layout.settings).passages.max_characters
    return session.fetch_column(read_sql("read/shared_names"), max_distance=max_distance, **ids)
