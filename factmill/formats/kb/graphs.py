"""Converts RDF statements, from a file or an endpoint, to KB records.

What a label names is only known once the whole graph is in, so sql/ingest/kb.sql resolves it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any
from unicodedata import normalize
from urllib.parse import unquote

from factmill.formats.files import import_optional
from factmill.formats.kb import vocabularies as terms
from factmill.formats.kb.literals import parse_typed_literal
from factmill.formats.kb.periods import END_TIME, START_TIME, build_period
from factmill.formats.kb.vocabularies import OWL, SKOS_XL, WIKIBASE
from factmill.formats.kb.wikibase_values import parse_value_node
from factmill.formats.records import FACTMILL_IRI, Row
from factmill.settings.inputs import GraphSettings
from factmill.values.cells import MAX_LENGTH

MAX_DESCRIPTION = 500
LANGUAGE_TAG = re.compile(r"[A-Za-z]+(?:-[A-Za-z0-9]+)*")
# The parser resolves relative IRIs against this placeholder where a file declares no base.
BASE_ORIGIN = "https://relative.invalid"
BASE_IRI = f"{BASE_ORIGIN}/base/"
VALUE_NODE_FIELDS = (
    *("timeValue", "timePrecision", "timeCalendarModel"),
    *("quantityAmount", "quantityUnit"),
)
# These predicates are parsed together with their subject's other statements.
PARTS = {
    f"{SKOS_XL}literalForm": "text",
    f"{OWL}onProperty": "property",
    f"{OWL}someValuesFrom": "tail",
    f"{OWL}hasValue": "tail",
    f"{OWL}sourceIndividual": "denied_head",
    f"{OWL}assertionProperty": "property",
    f"{OWL}targetIndividual": "tail",
    f"{OWL}targetValue": "tail",
    f"{WIKIBASE}#rank": "rank",
    **{f"{WIKIBASE}#{name}": name for name in VALUE_NODE_FIELDS},
}
STATEMENT_PARTS = {"statement/": "tail", "statement/value/": "value_node"}

Records = Iterator[tuple[str, list[str]]]


class RdfGraphReader:
    """Pass each pyoxigraph statement to `read_rows`, and then call `finish`."""

    def __init__(self, settings: GraphSettings) -> None:
        oxigraph = import_optional("pyoxigraph", "rdf")
        self.named_node, self.literal = oxigraph.NamedNode, oxigraph.Literal
        self.settings, self.selected_properties = settings, set(settings.properties)
        self.parts: dict[Any, dict[str, Any]] = defaultdict(dict)
        # The line, subject id, predicate and object of each reference to a compound node.
        self.links: list[tuple[int, str, str, Any]] = []
        # A Wikibase's direct literals wait for `finish`, since a value node may supersede them.
        self.direct_literals: list[Row] = []
        self.superseded: set[tuple[str, str, str]] = set()

    def read_rows(self, line: int, statement: Any) -> Iterator[Row]:
        subject, predicate, value = statement.subject, statement.predicate.value, statement.object
        namespace, direct = _parse_wikibase_predicate(predicate)
        if (
            part := PARTS.get(predicate)
            or STATEMENT_PARTS.get(namespace or "")
            or _get_bound(predicate)
        ):
            self.parts[subject][part] = value
            if part == "denied_head" and isinstance(value, self.named_node):
                self.links.append((line, _convert_to_id(value.value), predicate, subject))
        elif isinstance(subject, self.named_node) and not terms.NO_ENTITY.search(subject.value):
            key = _convert_to_id(subject.value)
            if namespace == "" or predicate in terms.LABEL_LINKS:
                self.links.append((line, key, predicate, value))
            elif namespace in (None, "direct/"):
                if predicate == terms.SUBCLASS and not isinstance(value, self.named_node):
                    self.links.append((line, key, predicate, value))
                for kind, cells in self._read_predicate(key, direct or predicate, value):
                    if direct and kind == "literal":
                        self.direct_literals.append(Row(line, cells, kind))
                    else:
                        yield Row(line, cells, kind)

    def read_deferred_rows(self) -> Iterator[Row]:
        """Yield the records that span several statements."""
        for line, key, predicate, node in self.links:
            for kind, cells in self._read_linked_node(
                key, predicate, node, self.parts.get(node, {})
            ):
                yield Row(line, cells, kind)
        yield from (row for row in self.direct_literals if tuple(row.cells) not in self.superseded)

    def _read_linked_node(
        self, key: str, predicate: str, node: Any, parts: dict[str, Any]
    ) -> Records:
        if kind := terms.LABEL_LINKS.get(predicate):
            if isinstance(parts.get("text"), self.literal):
                yield from self._read_text(kind, key, parts["text"])
            if isinstance(node, self.named_node):
                yield "no_entity", [_convert_to_id(node.value)]
        elif direct := _parse_wikibase_predicate(predicate)[1]:
            if not _is_instance_of(direct) and not _get_direct_predicate(key):
                for kind, cells in self._read_statement(key, direct, parts):
                    yield kind, cells
                    if kind in ("triples", "literal"):
                        yield from self._read_period(cells, parts)
        elif "tail" in parts and isinstance(parts.get("property"), self.named_node):
            denied = predicate != terms.SUBCLASS
            yield from self._read_triple(key, parts["property"].value, parts["tail"], denied=denied)

    def _read_statement(self, key: str, predicate: str, parts: dict[str, Any]) -> Records:
        """A Wikibase statement. Only its value node has a precision, a calendar or a unit."""
        is_deprecated = "rank" in parts and parts["rank"].value.endswith("DeprecatedRank")
        node = self.parts.get(parts.get("value_node"), {})
        simple = node.get("timeValue" if "timePrecision" in node else "quantityAmount")
        if isinstance(simple, self.literal) and self._is_selected(predicate):
            if approximate := parse_typed_literal(simple.value, simple.datatype.value, padded=True):
                self.superseded.add((key, predicate, approximate.id))
            if value := parse_value_node({name: term.value for name, term in node.items()}):
                yield "negatives" if is_deprecated else "literal", [key, predicate, value.id]
        elif "tail" in parts:
            yield from self._read_triple(key, predicate, parts["tail"], denied=is_deprecated)

    def _read_period(self, triple: list[str], parts: dict[str, Any]) -> Records:
        """A non-literal end time is an "unknown value"."""
        start, end = (
            parse_typed_literal(term.value, term.datatype.value, padded=True)
            if isinstance(term, self.literal)
            else None
            for term in (parts.get(START_TIME), parts.get(END_TIME))
        )
        yield from build_period(
            triple, start, end, is_ended=(END_TIME in parts and not end) or None
        )

    def _read_predicate(self, key: str, predicate: str, value: Any) -> Records:
        if isinstance(value, self.literal) and predicate in terms.TEXTS:
            yield from self._read_text(
                terms.TEXTS[predicate], _get_direct_predicate(key) or key, value
            )
        elif _get_direct_predicate(key):
            yield "property", [_get_direct_predicate(key)]
        elif isinstance(value, self.named_node):
            yield from self._read_link(key, predicate, value)
        elif predicate in terms.PAGE_LINKS or (
            predicate == f"{OWL}deprecated" and getattr(value, "value", "") in ("true", "1")
        ):
            yield "no_entity", [key]
        elif _parse_wikibase_predicate(predicate)[1] or not terms.WIKIBASE_ENTITY.fullmatch(key):
            yield from self._read_triple(key, predicate, value)

    def _read_link(self, key: str, predicate: str, value: Any) -> Records:
        other = _convert_to_id(value.value)
        if predicate == terms.TYPE or _is_instance_of(predicate):
            yield from self._read_type(key, value.value)
        elif predicate in terms.PAGE_LINKS or (
            predicate in terms.ABOUT and terms.WIKIBASE_ENTITY.fullmatch(other)
        ):
            yield "no_entity", [key]
        elif predicate in terms.REPLACED_BY:
            yield from (("no_entity", [key]), ("redirects", [key, other]))
            if predicate.startswith(terms.DBPEDIA):
                yield "alt_label", [other, derive_name(key)]
        elif self._is_selected(predicate):
            yield from self._read_triple(key, predicate, value)
        elif predicate == f"{OWL}sameAs":
            yield "same_as", [key, other]
        elif predicate == terms.SUBCLASS and not self.selected_properties:
            yield "hierarchy", [key, predicate, other]

    def _read_type(self, key: str, type_iri: str) -> Records:
        namespace, direct = _parse_wikibase_predicate(type_iri)
        if type_iri in terms.FLAGS:
            yield "property", [key, "", "", *terms.FLAGS[type_iri]]
        elif namespace == "novalue/" and self._is_selected(direct):
            yield "negatives", [key, direct, ""]
        elif namespace is None and not type_iri.startswith(WIKIBASE):
            yield "type", [key, _relativize_iri(type_iri)]

    def _read_text(self, kind: str, key: str, literal: Any) -> Records:
        rank, text = self._rank_language(literal), literal.value.strip()
        if rank is None or not text or "\0" in text:
            return
        if kind == "label":
            yield kind, [key, text, "", str(rank)]
        elif kind == "description":
            yield kind, [key, text[:MAX_DESCRIPTION], str(rank)]
        else:
            yield kind, [key, text]

    def _read_triple(
        self, key: str, predicate: str, value: Any, *, denied: bool = False
    ) -> Records:
        if not self._is_selected(predicate):
            return
        # In a Wikibase, text is an identifier or a title, and any other IRI is a page or a file.
        in_wikibase = bool(_parse_wikibase_predicate(predicate)[1])
        if isinstance(value, self.literal):
            typed = parse_typed_literal(value.value, value.datatype.value, padded=in_wikibase)
            if typed:
                yield (
                    "negatives" if denied else "literal",
                    [key, _convert_to_id(predicate), typed.id],
                )
            elif not (in_wikibase or denied or self._rank_language(value) is None):
                # Longer text cannot parse as a value, so it is truncated.
                yield (
                    "literal",
                    [key, _convert_to_id(predicate), value.value.strip()[: MAX_LENGTH + 1]],
                )
        elif isinstance(value, self.named_node) and not terms.NO_ENTITY.search(value.value):
            other = _convert_to_id(value.value)
            if not in_wikibase or (
                terms.WIKIBASE_ENTITY.fullmatch(other) and not _get_direct_predicate(other)
            ):
                yield "negatives" if denied else "triples", [key, _convert_to_id(predicate), other]
                yield from (("node", [node, derive_name(node)]) for node in (key, other))

    def _rank_language(self, literal: Any) -> int | None:
        """A malformed tag, such as `en_GB` or ` en`, counts as its well-formed part."""
        tag = LANGUAGE_TAG.search(normalize("NFKC", literal.language or "").replace("_", "-"))
        return self.settings.rank_language(tag[0] if tag else None)

    def _is_selected(self, predicate: str) -> bool:
        if self.selected_properties:
            return not self.selected_properties.isdisjoint(
                [predicate, _relativize_iri(predicate), get_local_name(predicate)]
            )
        return not predicate.startswith(terms.METADATA_PREFIXES)


def get_local_name(iri: str) -> str:
    return re.split("[/#]", iri.rstrip("/#"))[-1]


def derive_name(iri: str) -> str:
    return unquote(get_local_name(iri)).replace("_", " ")


def _convert_to_id(iri: str) -> str:
    return (
        unquote(iri.removeprefix(FACTMILL_IRI))
        if iri.startswith(FACTMILL_IRI)
        else _relativize_iri(iri)
    )


def _relativize_iri(iri: str) -> str:
    """A relative IRI stays relative, so the id is independent of the file's path."""
    return iri.removeprefix(BASE_IRI).removeprefix(BASE_ORIGIN) or "./"


@cache
def _parse_wikibase_predicate(iri: str) -> tuple[str | None, str]:
    """Return a Wikibase predicate's namespace under /prop/, and its direct predicate."""
    match = terms.WIKIBASE_PREDICATE.fullmatch(iri)
    return (match[2], f"{match[1]}/prop/direct/{match[3]}") if match else (None, "")


def _get_bound(predicate: str) -> str | None:
    """Return START_TIME or END_TIME for that qualifier of Wikidata's."""
    name = predicate.removeprefix("http://www.wikidata.org/prop/qualifier/")
    return name if name in (START_TIME, END_TIME) else None


def _is_instance_of(predicate: str) -> bool:
    """Property numbers differ between Wikibase instances."""
    return predicate == f"http://www.wikidata.org/prop/direct/{terms.INSTANCE_OF}"


def _get_direct_predicate(iri: str) -> str:
    """A Wikibase labels a property's entity, while triples use its direct predicate."""
    match = terms.WIKIBASE_ENTITY.fullmatch(iri) if "/entity/P" in iri else None
    return f"{match[1]}/prop/direct/{match[2]}" if match else ""
