"""The records of reviews.jsonl (verdicts on facts) and identities.jsonl (entity decisions)."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from factmill.formats.json_lines import read_json_lines
from factmill.formats.records import FormatError, InvalidRecord
from factmill.formats.text import convert_to_text
from factmill.ids import LOCAL_PREFIX, is_provisional
from factmill.values import Value

VERDICTS = ("accepted", "rejected", "proposed")  # The last undoes a verdict.
DECISIONS = ("accept", "merge", "reject", "split", "undo")


class Anchor(NamedTuple):
    """A mention that a person judged.

    `content_id` is empty if the published tables had no content hashes, and `text` is empty for a
    pronoun. `role` is "head" or "tail" in a verdict.
    """

    doc_id: str
    content_id: str = ""
    start: int = 0
    end: int = 0
    text: str = ""
    role: str = ""


class Excerpt(NamedTuple):
    """The offsets in a document of an excerpt that a person judged, and of its two mentions."""

    doc_id: str
    content_id: str
    start: int
    end: int
    head_start: int
    head_end: int
    tail_start: int
    tail_end: int


class Period(NamedTuple):
    """A fact's validity interval. Each date is a lexical form, or empty if it is unknown."""

    valid_from: str
    valid_to: str
    ended: bool


class Review(NamedTuple):
    """A verdict, with the names and types at `reviewed_at`. Several types are joined by |.

    `replaces` and `coexists` hold keys of earlier lines: those that this verdict overrules, and the
    other accepted values of a single-valued relation. They are None in a line that was written by
    hand or by an earlier version.
    """

    head_id: str
    relation: str
    tail_id: str
    verdict: str
    reviewer: str
    reviewed_at: str
    reason: str
    head_name: str = ""
    head_type: str = ""
    tail_name: str = ""
    tail_type: str = ""
    anchors: tuple[Anchor, ...] = ()
    excerpts: tuple[Excerpt, ...] = ()
    corrected_to: tuple[str, ...] = ()  # The triple that replaced a rejected one.
    replaces: tuple[str, ...] | None = None
    coexists: tuple[str, ...] | None = None
    periods: tuple[Period, ...] | None = None  # They override those in the text.


class Decision(NamedTuple):
    """A merge, an acceptance or a split maps `entity_id` to `new_id`.

    A split applies in the documents of `anchors`, whose ids at `decided_at` were `doc_ids`.
    """

    entity_id: str
    name: str
    decision: str
    reviewer: str
    decided_at: str
    reason: str
    new_id: str = ""
    new_name: str = ""
    new_type: str = ""
    doc_ids: tuple[str, ...] = ()
    namesakes: tuple[str, ...] = ()  # KB entities that already had `new_name`, or else `name`.
    anchors: tuple[Anchor, ...] = ()


# For each list field, the record type of its items. None stands for a string.
LIST_FIELDS: dict[str, type[Anchor | Excerpt | Period] | None] = {
    "anchors": Anchor,
    "excerpts": Excerpt,
    "periods": Period,
    **dict.fromkeys(["corrected_to", "replaces", "coexists", "doc_ids", "namesakes"]),
}


def read_reviews(path: Path) -> Iterator[tuple[int, Review] | InvalidRecord]:
    return read_json_lines(path, _parse_review) if path.exists() else iter(())


def read_decisions(path: Path) -> Iterator[tuple[int, Decision] | InvalidRecord]:
    return read_json_lines(path, _parse_decision) if path.exists() else iter(())


def serialize_line(line: Review | Decision) -> dict[str, Any]:
    """Return the JSON object of a line, with anchors and excerpts as objects."""
    return {
        name: [item._asdict() for item in value] if value and LIST_FIELDS.get(name) else value
        for name, value in line._asdict().items()
    }


def parse_lists(record: dict[str, Any]) -> dict[str, Any]:
    """Return the list fields that `record` has, as tuples."""
    return {
        name: _parse_list(name, record[name])
        for name in LIST_FIELDS
        if record.get(name) not in (None, "")
    }


def _parse_review(line: int, record: dict[str, Any]) -> tuple[int, Review]:
    review = Review(**_parse_fields(record, Review._fields))
    if not (review.head_id and review.relation and review.tail_id and review.verdict in VERDICTS):
        raise FormatError("it needs head_id, relation, tail_id and a verdict: accepted or rejected")
    for date in filter(None, (date for period in review.periods or () for date in period[:2])):
        try:
            Value.from_lexical_date(date)
        except ValueError:
            raise FormatError(f'"periods" has {date!r}; write a date such as 1990-05') from None
    return line, review


def _parse_decision(line: int, record: dict[str, Any]) -> tuple[int, Decision]:
    decision = Decision(**_parse_fields(record, Decision._fields))
    kind = decision.decision
    is_new = is_provisional(decision.entity_id)
    if kind not in DECISIONS or not (is_new or (decision.entity_id and kind in ("split", "undo"))):
        raise FormatError(f"it needs a new entity's id and a decision: {', '.join(DECISIONS)}")
    if kind in ("merge", "split") and not decision.new_id:
        raise FormatError(f"a {kind} needs new_id")
    if kind == "accept" and not (decision.new_id.startswith(LOCAL_PREFIX) and decision.new_name):
        raise FormatError(
            f"an acceptance needs new_name, and a new_id that starts with {LOCAL_PREFIX}"
        )
    if kind == "split" and not decision.doc_ids:
        raise FormatError("a split needs doc_ids")
    return line, decision


def _parse_fields(record: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    text_names = (name for name in names if name not in LIST_FIELDS)
    texts = {name: convert_to_text(name, record.get(name)) or "" for name in text_names}
    return texts | parse_lists({name: record.get(name) for name in names})


def _parse_list(name: str, items: object) -> tuple[Any, ...]:
    if not isinstance(items, list):
        raise FormatError(f'"{name}" must be a list')
    if (item_type := LIST_FIELDS[name]) is None:
        return tuple(convert_to_text(name, item) or "" for item in items)
    field_types = item_type.__annotations__
    for item in items:
        if not isinstance(item, dict) or any(
            type(item.get(field)) is not field_type for field, field_type in field_types.items()
        ):
            raise FormatError(f'each item of "{name}" needs {", ".join(field_types)}')
    return tuple(item_type(*map(item.get, field_types)) for item in items)
