"""Ontologies in the OBO format. A record's line is the number of its stanza."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from factmill.formats.files import import_optional, translate_parse_errors
from factmill.formats.records import InvalidRecord, Row
from factmill.formats.text import read_lines
from factmill.settings.inputs import GraphSettings

SCOPES = ("EXACT", "RELATED")  # A broad or a narrow synonym names something else.
ESCAPE = re.compile(r"\\(.)")
NEGATING_QUALIFIERS = {("cardinality", "0"), ("maxCardinality", "0")}

Clauses = dict[str, list[Any]]
Records = Iterator[tuple[str, list[str]]]


def read_obo(path: Path, settings: GraphSettings) -> Iterator[Row | InvalidRecord]:
    fastobo = import_optional("fastobo", "obo")
    # fastobo reads the escape \W as the letter W, where the specification has a space.
    text = ESCAPE.sub(lambda m: "\\ " if m[1] == "W" else m[0], "\n".join([*read_lines(path), ""]))
    with translate_parse_errors("OBO"):
        frames = fastobo.iter(io.BytesIO(text.encode()), threads=1)
        default_namespace = _get_text(_group_by_tag(frames.header()), "default-namespace")
        for number, frame in enumerate(frames, start=1):
            key, clauses = _unescape_text(frame.id), _group_by_tag(frame)
            if isinstance(frame, fastobo.term.TermFrame):
                records = _read_term(key, clauses, default_namespace)
            elif isinstance(frame, fastobo.typedef.TypedefFrame):
                records = _read_typedef(key, clauses)
            else:
                yield InvalidRecord(number, None, "", "only [Term] and [Typedef] stanzas are read")
                continue
            for kind, cells in records:
                is_triple = kind in ("triples", "negatives", "hierarchy")
                if not (is_triple and settings.properties) or cells[1] in settings.properties:
                    yield Row(number, cells, kind)


def _read_term(key: str, clauses: Clauses, default_namespace: str) -> Records:
    if _get_text(clauses, "is_obsolete") == "true":
        yield "no_entity", [key]
        if replacement := _get_text(clauses, "replaced_by"):
            yield "redirects", [key, replacement]
        return
    namespace = _get_text(clauses, "namespace") or default_namespace
    yield "entities", [key, _get_text(clauses, "name"), namespace]
    yield from (("description", [key, clause.definition.strip()]) for clause in clauses["def"])
    yield from (("aliases", [key, synonym]) for synonym in _get_synonyms(clauses))
    yield from (("redirects", [_unescape_text(c.raw_value()), key]) for c in clauses["alt_id"])
    for clause in clauses["is_a"]:
        if _classify_axiom(clause) == "triples":
            yield "hierarchy", [key, "is_a", _unescape_text(clause.term)]
    for clause in clauses["relationship"]:
        if kind := _classify_axiom(clause):
            yield kind, [key, _unescape_text(clause.typedef), _unescape_text(clause.term)]


def _classify_axiom(clause: Any) -> str | None:
    """Return the record kind, or None if the clause is conditional or asserts no edge."""
    qualifiers = {str(qualifier.key): qualifier.value for qualifier in clause.qualifiers or ()}
    if "gci_relation" in qualifiers:
        return None
    if not NEGATING_QUALIFIERS.isdisjoint(qualifiers.items()):
        return "negatives"
    is_universal = qualifiers.get("all_only") == "true" and qualifiers.get("all_some") != "true"
    return None if is_universal or qualifiers.get("minCardinality") == "0" else "triples"


def _read_typedef(key: str, clauses: Clauses) -> Records:
    flags = [_get_text(clauses, tag) for tag in ("is_symmetric", "is_functional")]
    description = "".join(clause.definition for clause in clauses["def"])
    aliases = "|".join(_get_synonyms(clauses))
    yield "property", [key, _get_text(clauses, "name"), aliases, *flags, description]


def _group_by_tag(frame: Any) -> Clauses:
    clauses = defaultdict(list)
    for clause in frame:
        clauses[clause.raw_tag()].append(clause)
    return clauses


def _get_text(clauses: Clauses, tag: str) -> str:
    return "".join(_unescape_text(clause.raw_value()) for clause in clauses[tag][:1])


def _unescape_text(serialized: object) -> str:
    """fastobo escapes a value again when it turns it into a string."""
    return ESCAPE.sub(lambda m: " " if m[1] in "nrtf" else m[1], str(serialized)).strip()


def _get_synonyms(clauses: Clauses) -> list[str]:
    return [c.synonym.desc.strip() for c in clauses["synonym"] if c.synonym.scope in SCOPES]
