"""The KB from a SPARQL endpoint, without the graphs that factmill or the server itself wrote."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import IO, Any, NamedTuple

from factmill.connectors.addresses import Address
from factmill.connectors.base import Cells, Records, RowBatch, Snapshot, spool_snapshot
from factmill.connectors.endpoint import Endpoint, Term, derive_query_url, open_endpoint
from factmill.connectors.http_session import NoNamedGraphsError
from factmill.connectors.sparql_sink import WORKSPACE
from factmill.errors import InputError
from factmill.formats.kb.graphs import RdfGraphReader
from factmill.formats.records import InvalidRecord
from factmill.settings import Settings
from factmill.values.value import XSD

HAS_BLANK_NODE = "(isBlank(?s) || isBlank(?o))"
VIRTUOSO_SCHEMA = "<http://www.openlinksw.com/schemas/virtrdf#>"
VIRTUOSO_SYSTEM_GRAPH = re.compile(
    r"http://www\.openlinksw\.com/schemas/\w+#|http://www\.w3\.org/(?:ns/ldp|2002/07/owl)#"
    r"|http://(?:localhost:\d+|localuriqaserver)/(?:sparql|DAV/?)"
    r"|urn:core:services:sparql|urn:activitystreams-owl:map"
)
# Virtuoso rounds a float or a double to six digits in its results, but not in STR.
BIND_DIGITS = 'BIND (IF(isNumeric(?o), STR(?o), "") AS ?digits)'
SIGNIFICANT_DIGITS = {f"{XSD}float": 7, f"{XSD}double": 15}


class Scope(NamedTuple):
    """The graphs that hold the KB. Each graph is an IRI as it is written in a query."""

    included: list[str]  # If any, only these.
    excluded: list[str]
    excluded_from_default: list[str]  # Those of `excluded` that the default graph also shows.
    has_named_graphs: bool = True
    is_virtuoso: bool = False  # Its default graph is only the union of the named ones.

    def build_pattern(self, triple: str) -> str:
        """Return a pattern that matches `triple` in these graphs."""
        if not self.has_named_graphs:
            return f"{{ {triple} }}"
        # Not with NOT IN, which Oxigraph takes for false when its list is empty.
        filters = " ".join(f"FILTER (?g != {graph})" for graph in self.excluded)
        named = f"GRAPH ?g {{ {triple} }} {filters}"
        if self.included:
            return f"{{ VALUES ?g {{ {' '.join(self.included)} }} {named} }}"
        if self.is_virtuoso:
            return f"{{ {named} }}"
        hidden = " ".join(
            f"FILTER NOT EXISTS {{ GRAPH {graph} {{ {triple} }} }}"
            for graph in self.excluded_from_default
        )
        return f"{{ {{ {triple} {hidden} }} UNION {{ {named} }} }}"


@dataclass(frozen=True)
class SparqlKb:
    address: Address
    settings: Settings

    def fetch_snapshots(self, spool: IO[bytes]) -> list[Snapshot]:
        with open_endpoint(self.address, derive_query_url(self.address.location)) as endpoint:
            parse = partial(self._parse_statements, endpoint.oxigraph)
            return [spool_snapshot("graph", self._iter_pages(endpoint), parse, spool)]

    def _iter_pages(self, endpoint: Endpoint) -> Iterator[RowBatch]:
        """Fetch one predicate at a time, so that the server never sorts the whole graph."""
        scope = self._find_scope(endpoint)
        objects, bind = (["o", "digits"], BIND_DIGITS) if scope.is_virtuoso else (["o"], "")
        all_triples = scope.build_pattern("?s ?p ?o")
        for (predicate,) in endpoint.fetch_rows(["p"], all_triples):
            pattern = scope.build_pattern(f"?s {endpoint.format_iri(predicate.value)} ?o")
            pattern += f" FILTER (!{HAS_BLANK_NODE}) {bind}"
            for page in endpoint.iter_pages(["s", *objects], pattern):
                yield [(subject, predicate, _restore_digits(*rest)) for subject, *rest in page]
        pattern = f"{all_triples} FILTER {HAS_BLANK_NODE} {bind}"
        for page in endpoint.iter_pages(["s", "p", *objects], pattern, has_blank_nodes=True):
            yield [(*row[:2], _restore_digits(*row[2:])) for row in page]

    def _find_scope(self, endpoint: Endpoint) -> Scope:
        included = list(map(endpoint.format_iri, self.settings.graph.named_graphs))
        for graph in included:
            if not endpoint.has_graph(graph):
                raise InputError(f"{self.address} has nothing in {graph} (graph.named_graphs).")
        owner_pattern = f"GRAPH ?g {{ ?g {WORKSPACE} ?id }}"
        try:
            write_back_graphs = _list_graphs(endpoint, owner_pattern)
        except NoNamedGraphsError:
            return Scope([], [], [], has_named_graphs=False)
        if not endpoint.has_graph(VIRTUOSO_SCHEMA):
            in_default = _list_graphs(endpoint, f"{owner_pattern} ?g {WORKSPACE} ?id")
            return Scope(included, write_back_graphs, excluded_from_default=in_default)
        graphs = [] if included else endpoint.fetch_rows(["g"], "GRAPH ?g { ?s ?p ?o }")
        system = [f"<{g.value}>" for (g,) in graphs if VIRTUOSO_SYSTEM_GRAPH.fullmatch(g.value)]
        return Scope(included, write_back_graphs + system, [], is_virtuoso=True)

    def _parse_statements(self, oxigraph: Any, statements: Iterator[Cells]) -> Records:
        language = self.settings.passages.language
        graph = RdfGraphReader(self.settings.graph.with_default_language(language))
        for number, terms in enumerate(statements, start=1):
            if any(term.type == "triple" for term in terms):
                continue  # An RDF 1.2 annotation, which says nothing about an entity.
            try:
                statement = oxigraph.Triple(*(_convert_term(oxigraph, term) for term in terms))
            except (ValueError, TypeError) as error:
                reason = f"{terms[0].value[:200]!r} has a statement that is not valid RDF ({error})"
                yield InvalidRecord(number, None, ascii(terms), reason)
            else:
                yield from graph.read_rows(number, statement)
        yield from graph.read_deferred_rows()


def _list_graphs(endpoint: Endpoint, pattern: str) -> list[str]:
    return [endpoint.format_iri(graph.value) for (graph,) in endpoint.fetch_rows(["g"], pattern)]


def _restore_digits(term: Term, digits: Term | None = None) -> Term:
    if digits and digits.value and (precision := SIGNIFICANT_DIGITS.get(term.datatype)):
        with suppress(ValueError):
            return term._replace(value=f"{float(digits.value):.{precision}g}")
    return term


def _convert_term(oxigraph: Any, term: Term) -> Any:
    if term.type == "uri":
        return oxigraph.NamedNode(term.value)
    if term.type == "bnode":
        return oxigraph.BlankNode(f"b{term.value.encode().hex()}")
    if term.language:
        return oxigraph.Literal(term.value, language=term.language)
    datatype = oxigraph.NamedNode(term.datatype or f"{XSD}string")
    return oxigraph.Literal(term.value, datatype=datatype)
