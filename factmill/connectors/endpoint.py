"""SPARQL queries. Every result is counted first, so that truncation is detected."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

import httpx

from factmill.connectors.addresses import Address
from factmill.connectors.base import UnreachableError
from factmill.connectors.http_session import HttpSession, SortLimitError
from factmill.errors import InputError
from factmill.formats.files import import_optional
from factmill.formats.records import UnavailableError

# The server repeats its sort for each page, so pages are large.
PAGE_SIZE = 100_000
STABLE_BLANK_NODE = "nodeID://"  # Virtuoso's labels, which are the same in every reply.


class Term(NamedTuple):
    """A binding as the server sent it. pyoxigraph's result parser refuses Virtuoso's."""

    type: str  # uri, bnode, literal, typed-literal or triple; '' if the variable is unbound.
    value: str
    datatype: str = ""
    language: str = ""


Solution = tuple[Term, ...]


class Endpoint:
    def __init__(self, session: HttpSession, query_url: str) -> None:
        self.session, self.address, self.query_url = session, session.address, query_url
        self._sorts_in_subquery = False
        try:
            self.oxigraph = import_optional("pyoxigraph", "rdf")
        except UnavailableError as error:
            raise InputError(f"{self.address}: {error}") from None

    def format_iri(self, text: str) -> str:
        """Return `text` as an IRI in SPARQL syntax."""
        try:
            return str(self.oxigraph.NamedNode(text))
        except ValueError:
            raise InputError(f"{text!r} is no IRI, such as https://example.org/graph.") from None

    def count_solutions(self, pattern: str) -> int:
        rows = self._run_select(f"SELECT (COUNT(*) AS ?n) {{ {pattern} }}", ["n"])
        if len(rows) != 1 or not rows[0][0].value.isdecimal():
            raise self._make_incomplete_error()
        return int(rows[0][0].value)

    def has_graph(self, graph: str) -> bool:
        return self.count_solutions(f"SELECT * {{ GRAPH {graph} {{ ?s ?p ?o }} }} LIMIT 1") > 0

    def iter_pages(
        self, variables: list[str], pattern: str, *, has_blank_nodes: bool = False
    ) -> Iterator[list[Solution]]:
        """Yield the distinct solutions of `pattern`, sorted. A server may send short pages.

        A blank node's label is usually local to a response, so `has_blank_nodes` requires one page.
        """
        distinct = f"SELECT DISTINCT {_format_variables(variables)} {{ {pattern} }}"
        total, row_count, page_count = self.count_solutions(distinct), 0, 0
        seen_hashes: set[int] = set()
        while row_count < total:
            is_unpaged = has_blank_nodes and not page_count
            window = "" if is_unpaged else f"LIMIT {PAGE_SIZE} OFFSET {row_count}"
            page = self._fetch_page(variables, distinct, window)
            row_count, page_count = row_count + len(page), page_count + 1
            is_truncated = is_unpaged and row_count < total and not _has_stable_labels(page)
            overlaps = not seen_hashes.isdisjoint(map(hash, page))
            if not page or row_count > total or is_truncated or overlaps:
                raise self._make_incomplete_error()
            seen_hashes.update(map(hash, page))
            yield page
        if page_count > 1 and self.count_solutions(distinct) != total:
            raise self._make_incomplete_error()

    def fetch_rows(self, variables: list[str], pattern: str) -> list[Solution]:
        return [row for page in self.iter_pages(variables, pattern) for row in page]

    def send_update(self, url: str, request: str) -> None:
        self.session.post(url, {"update": request})

    def _fetch_page(self, variables: list[str], distinct: str, window: str) -> list[Solution]:
        """SPARQL does not promise to keep a subquery's order, so only Virtuoso sorts in one."""
        # Literals of some types have no order of their own.
        order = "ORDER BY " + " ".join(f"STR(?{name}) ?{name}" for name in variables)
        select = f"SELECT {_format_variables(variables)}"
        if not self._sorts_in_subquery:
            try:
                return self._run_select(f"{select} {{ {distinct} }} {order} {window}", variables)
            except SortLimitError:
                self._sorts_in_subquery = True
        return self._run_select(f"{select} {{ {{ {distinct} {order} }} }} {window}", variables)

    def _run_select(self, query: str, variables: list[str]) -> list[Solution]:
        response = self.session.post(self.query_url, {"query": query})
        if "json" not in response.headers.get("content-type", ""):
            raise InputError(f"{self.address} does not answer as a SPARQL endpoint does.")
        try:
            solutions = response.json()["results"]["bindings"]
            return [
                tuple(_parse_term(row.get(name, {})) for name in variables) for row in solutions
            ]
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UnreachableError(
                f"{self.address} sent a reply that is cut or damaged ({type(error).__name__})."
            ) from None

    def _make_incomplete_error(self) -> UnreachableError:
        return UnreachableError(
            f"{self.address} did not send as many rows as it counted: a reply was cut, or the "
            "graph changed while it was read."
        )


@contextmanager
def open_endpoint(address: Address, query_url: str) -> Iterator[Endpoint]:
    try:
        with closing(HttpSession(address)) as session:
            yield Endpoint(session, query_url)
    except httpx.InvalidURL, httpx.UnsupportedProtocol:
        raise InputError(f"{address} is no valid URL.") from None
    except httpx.HTTPError as error:
        raise UnreachableError(f"{address}: {str(error) or type(error).__name__}.") from None


def derive_query_url(url: str) -> str:
    """Oxigraph and Fuseki pair /update with /query. RDF4J takes updates at /statements."""
    return re.sub(r"/statements(?=\?|$)", "", re.sub(r"/update(?=\?|$)", "/query", url))


def _format_variables(variables: list[str]) -> str:
    return " ".join(f"?{name}" for name in variables)


def _parse_term(binding: dict[str, Any]) -> Term:
    return Term(*(str(binding.get(key, "")) for key in ("type", "value", "datatype", "xml:lang")))


def _has_stable_labels(page: list[Solution]) -> bool:
    labels = (term.value for row in page for term in row if term.type == "bnode")
    return all(label.startswith(STABLE_BLANK_NODE) for label in labels)
