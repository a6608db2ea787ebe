"""Wikidata's JSON dumps, one entity at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from factmill.formats.files import open_bytes, read_bytes
from factmill.formats.kb.periods import END_TIME, START_TIME, build_period
from factmill.formats.kb.vocabularies import INSTANCE_OF
from factmill.formats.kb.wikibase_values import parse_datavalue
from factmill.formats.records import FormatError, InvalidRecord, Row
from factmill.formats.text import escape_surrogates, validate_text
from factmill.settings.inputs import GraphSettings

PARSE_ERRORS = (ValueError, LookupError, TypeError, AttributeError, RecursionError, FormatError)
INDENTED = re.compile(rb"(?:\xef\xbb\xbf)?[\s\[]*\{[ \t\r]*\n")


def read_wikidata(path: Path, settings: GraphSettings) -> Iterator[Row | InvalidRecord]:
    """A dump is a JSON list with an entity on each line. The brackets may be left out."""
    is_open, number, entity_line_count, labelled_line_count = False, 0, 0, 0
    first_cause = ""
    with open_bytes(path) as file:
        is_indented = INDENTED.match(file.read(100))
        file.seek(0)
        # Indented JSON can only be parsed whole, as if it were one line.
        lines: Iterable[bytes] = [read_bytes(path)] if is_indented else file
        for number, line in enumerate(lines, start=1):
            content = line.removeprefix(b"\xef\xbb\xbf").strip().rstrip(b",")
            if content in (b"[", b"]"):
                is_open = content == b"["
            elif content:
                try:
                    entities = _unwrap_entities(json.loads(content))
                    records = [
                        record for entity in entities for record in _parse_entity(entity, settings)
                    ]
                    rows = [
                        Row(number, list(map(validate_text, cells)), kind)
                        for kind, cells in records
                    ]
                except PARSE_ERRORS as error:
                    cause = escape_surrogates(f"{type(error).__name__}: {error}"[:200])
                    first_cause = first_cause or f" (line {number}: {cause})"
                    reason = f"it is not a Wikidata entity ({cause})"
                    yield InvalidRecord(number, None, ascii(content[:1000]), reason)
                    continue
                entity_line_count += 1
                labelled_line_count += any(
                    row.kind in ("entities", "redirects", "property") for row in rows
                )
                yield from rows
    if number and not entity_line_count:
        raise FormatError(
            f"it is not a Wikidata dump, which has one entity on each line{first_cause}"
        )
    if number and not labelled_line_count:
        raise FormatError(
            f"none of its items has a label in {settings.languages[0]!r} (graph.language)"
        )
    if is_open:
        yield InvalidRecord(number, None, "", "the dump is cut off here, before its closing ]")


def _unwrap_entities(parsed: Any) -> list[dict[str, Any]]:
    """The API returns the entities in an object, keyed by the requested ids."""
    if isinstance(parsed, list):
        return parsed
    if "entities" not in parsed:
        return [parsed]
    return [
        {"redirects": {"from": requested_id, "to": entity["id"]}} | entity
        for requested_id, entity in parsed["entities"].items()
        if "missing" not in entity
    ]


def _parse_entity(
    entity: dict[str, Any], settings: GraphSettings
) -> Iterator[tuple[str, list[str]]]:
    if "redirect" in entity:
        yield "redirects", [entity["entity"], entity["redirect"]]
        return
    if (redirect := entity.get("redirects")) and redirect["from"] != redirect["to"]:
        yield "redirects", [redirect["from"], redirect["to"]]
    names = [label["value"] for label in _select_languages(entity, "labels", settings)]
    names += [
        alias["value"]
        for aliases in _select_languages(entity, "aliases", settings)
        for alias in aliases
    ]
    names = [name for name in names if name.strip()]
    key, claims = entity["id"], entity.get("claims") or {}
    description = [text["value"] for text in _select_languages(entity, "descriptions", settings)]
    if entity["type"] == "property":
        cells = [
            "".join(names[:1]),
            "|".join(names[1:]),
            "false",
            "false",
            "".join(description[:1]),
        ]
        yield "property", [key, *cells]
    elif names:
        types = [
            tail for kind, tail in _iter_tails(claims.get(INSTANCE_OF, [])) if kind == "triples"
        ]
        yield "entities", [key, names[0], "|".join(types)]
        yield from (("description", [key, text]) for text in description[:1])
        yield from (("aliases", [key, alias]) for alias in names[1:])
        for name in settings.properties or claims.keys() - {INSTANCE_OF}:
            yield from (
                (kind, [key, name, tail]) for kind, tail in _iter_tails(claims.get(name, []))
            )
            yield from _list_periods(key, name, claims.get(name, []))


def _list_periods(
    key: str, name: str, statements: list[dict[str, Any]]
) -> Iterator[tuple[str, list[str]]]:
    """An end time of "unknown value" ends a statement, and one of "no value" does not."""
    for statement in statements:
        qualifiers = statement.get("qualifiers") or {}
        start, end = ((qualifiers.get(bound) or [{}])[0] for bound in (START_TIME, END_TIME))
        dates = [parse_datavalue(snak.get("datavalue", {})) for snak in (start, end)]
        is_ended = end.get("snaktype") == "somevalue" or None
        for kind, tail in _iter_tails([statement]):
            if kind == "triples":
                yield from build_period([key, name, tail], *dates, is_ended=is_ended)


def _select_languages(entity: dict[str, Any], field: str, settings: GraphSettings) -> list[Any]:
    """Return the entries of `field` in `settings.languages` order. An empty map may be []."""
    entries = entity.get(field) or {}
    return [entries[code] for code in settings.languages if code in entries]


def _iter_tails(statements: list[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    """Each statement's kind of record and its tail. "No value" is a negative with no tail."""
    for statement in statements:
        snak, is_deprecated = statement["mainsnak"], statement.get("rank") == "deprecated"
        kind, datavalue = "negatives" if is_deprecated else "triples", snak.get("datavalue", {})
        content = datavalue.get("value")
        if snak.get("snaktype") == "novalue" and not is_deprecated:
            yield "negatives", ""
        elif isinstance(content, dict) and content.get("entity-type") == "item":
            yield kind, content.get("id") or f"Q{content['numeric-id']}"
        elif value := parse_datavalue(datavalue):
            yield kind, value.id
