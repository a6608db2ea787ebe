"""N-Triples. Each fact is a triple, and an rdf:Statement that holds its score and sources.

The statement also has the dates and qualifiers. A fact that has ended has only the statement.
"""

import json
import re
from collections.abc import Iterator
from urllib.parse import quote

from factmill.errors import InputError
from factmill.formats.exports.facts import Fact, Facts, Output, Target, get_dates, get_types
from factmill.formats.kb.vocabularies import FACTMILL_QUANTITY, RDF, RDFS, UCUM
from factmill.formats.records import FACTMILL_IRI
from factmill.ids import is_new_entity
from factmill.settings import Settings
from factmill.values import Value, is_value
from factmill.values.ucum import get_ucum_code
from factmill.values.value import XSD

SOURCE = "http://purl.org/dc/terms/source"
WIKIDATA_PROPERTY = "http://www.wikidata.org/prop/direct/"
WIKIDATA_QUALIFIER = "http://www.wikidata.org/prop/qualifier/"
DATE_PREDICATES = {
    "start": "https://schema.org/startDate",
    "end": "https://schema.org/endDate",
    "point": "http://purl.org/dc/terms/date",
}
TERMS = f"{FACTMILL_IRI}term:"

# An id such as MESH:D003924 looks like an IRI too, so without // the scheme must be a real one.
IRI = re.compile(
    r"""(?P<start>
        [A-Za-z][A-Za-z\d+.-]*://(?:[\w.~:-]*@)?(?:\[[\dA-Fa-f:.]+\]|[\w.~-]*)(?::\d*)?(?=[/?\#]|\Z)
        | (?:ark|did|doi|geo|hdl|info|mailto|tag|tel|urn):
    )(?P<rest>[^\x00-\x20<>"{}|^`\\]*)""",
    re.VERBOSE,
)
NEEDS_ESCAPE = re.compile(r"%(?![\dA-Fa-f]{2})|[\[\]]|[^\x21-\x7e\w]")


def convert_to_iri(text: str) -> str | None:
    """Return `text` with invalid characters percent-encoded, or None if it is not an IRI."""
    if not (match := IRI.fullmatch(text)):
        return None
    escaped = NEEDS_ESCAPE.sub(lambda character: quote(character[0]), match["rest"])
    path, separator, fragment = escaped.partition("#")
    return match["start"] + path + separator + fragment.replace("#", "%23")


def build_target(settings: Settings, base_iri: str | None = None) -> Target:
    base_iri = base_iri or settings.export.base_iri
    if convert_to_iri(f"{base_iri}x") != f"{base_iri}x" or base_iri[-1] not in "/#:=_":
        raise InputError(f"{base_iri!r} is not a base IRI, such as https://example.org/kb/.")
    return Target(base_iri, settings.export.properties, settings.graph.language)


def write_n_triples(facts: Facts, out: Output, target: Target) -> None:
    described: set[str] = set()
    for fact in facts:
        triple = _format_triple(fact, target)
        if fact["change"] == "remove":
            out.write(f"# remove {' '.join(triple)} .\n")
        else:
            comment = "# ended " * fact["ended"]
            out.write(f"# sources {json.dumps(fact['sources'])}\n{comment}{' '.join(triple)} .\n")
            for side in ("head", "tail"):
                if is_new_entity(fact[side]) and fact[side] not in described:
                    described.add(fact[side])
                    out.write("".join(_describe_entity(fact, side, target)))
        for predicate, value in [*_list_provenance(fact, triple), *_list_qualifiers(fact, target)]:
            out.write(f"_:{fact['change']}_{fact['fact_id']} <{predicate}> {value} .\n")


def _format_triple(fact: Fact, target: Target) -> tuple[str, str, str]:
    relation = _format_property(fact["relation"], WIKIDATA_PROPERTY, target)
    return _format_node(fact["head"], target), relation, _format_object(fact["tail"], target)


def _format_property(key: str, wikidata_prefix: str, target: Target) -> str:
    mapped = target.properties.get(key)
    if mapped and re.fullmatch(r"P\d+", mapped):
        mapped = wikidata_prefix + mapped
    return _format_node(mapped or key, target)


def _format_object(key: str, target: Target) -> str:
    if not is_value(key):
        return _format_node(key, target)
    if not (value := Value.from_id(key)).unit:
        return _format_literal(value.lexical, value.datatype)
    code = get_ucum_code(value.unit)
    datatype = UCUM if code else FACTMILL_QUANTITY
    return _format_literal(f"{value.lexical} {code or value.unit}", datatype)


def _list_qualifiers(fact: Fact, target: Target) -> Iterator[tuple[str, str]]:
    for role, date in get_dates(fact).items():
        yield DATE_PREDICATES[role], _format_object(date.id, target)
    if fact["ended"]:
        yield f"{TERMS}ended", _format_literal("true", f"{XSD}boolean")
    for item in fact["qualifiers"]:
        predicate = _format_property(item["name"], WIKIDATA_QUALIFIER, target)[1:-1]
        yield predicate, _format_object(item["value_id"], target)


def _describe_entity(fact: Fact, side: str, target: Target) -> Iterator[str]:
    node = _format_node(fact[side], target)
    yield f"{node} <{RDFS}label> {_format_literal(fact[f'{side}_name'])} .\n"
    for entity_type in get_types(fact, side):
        yield f"{node} <{RDF}type> {_format_node(entity_type, target)} .\n"


def _list_provenance(fact: Fact, triple: tuple[str, str, str]) -> Iterator[tuple[str, str]]:
    yield f"{RDF}type", f"<{RDF}Statement>"
    yield from zip((f"{RDF}subject", f"{RDF}predicate", f"{RDF}object"), triple, strict=True)
    yield f"{TERMS}status", _format_literal(fact["status"] or "removed")
    if fact["score"] is not None:
        yield f"{TERMS}score", _format_literal(repr(fact["score"]), f"{XSD}double")
    for source in fact["sources"]:
        yield SOURCE, f"<{iri}>" if (iri := convert_to_iri(source)) else _format_literal(source)


def _format_node(key: str, target: Target) -> str:
    return f"<{convert_to_iri(key) or target.base_iri + quote(key, safe='')}>"


def _format_literal(text: str, datatype: str = "") -> str:
    """JSON's string escapes are valid in N-Triples."""
    return json.dumps(text, ensure_ascii=False) + (datatype and f"^^<{datatype}>")
