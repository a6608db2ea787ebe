"""Write-back to a named graph at a SPARQL endpoint.

A graph that factmill writes has a triple that names its owner, so no workspace reads it as part
of the KB, and no other workspace replaces it.
"""

import io
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from uuid import uuid4

from factmill.atomic import write_text
from factmill.connectors.addresses import Address
from factmill.connectors.endpoint import derive_query_url, open_endpoint
from factmill.errors import InputError
from factmill.formats.exports.facts import iter_facts
from factmill.formats.exports.rdf import TERMS, build_target, write_n_triples
from factmill.formats.records import FACTMILL_IRI
from factmill.settings import Settings
from factmill.sql.session import Session, read_sql
from factmill.sql.store import compute_digest
from factmill.storage.history import read_json

WORKSPACE, DIGEST, SIZE = (f"<{TERMS}{name}>" for name in ("workspace", "digest", "size"))
# Virtuoso's parser stops at 5,000 triples, and Jetty by default at a form of 200 kB.
TRIPLES_PER_REQUEST = 500
BLANK_SUBJECT = re.compile(r"^_:(\S+)")


@dataclass(frozen=True)
class SparqlSink:
    address: Address
    settings: Settings

    def merge_facts(self, published: Session, ledger: Path) -> str | None:
        url, sink_settings = self.address.location, self.settings.write_back
        workspace = _ensure_workspace_id(ledger)
        lines = self._serialize_facts(published)
        query_url = sink_settings.query_url or derive_query_url(url)
        update_url = re.sub(r"/query(?=\?|$)", "/update", url)
        default_graph = f"{FACTMILL_IRI}workspace:{workspace}"
        with open_endpoint(self.address, query_url) as endpoint:
            graph = endpoint.format_iri(sink_settings.graph or default_graph)
            metadata = {WORKSPACE: workspace, DIGEST: compute_digest(lines)}
            metadata[SIZE] = str(len(lines) + len(metadata) + 1)
            metadata_rows = endpoint.fetch_rows(["p", "o"], f"GRAPH {graph} {{ {graph} ?p ?o }}")
            stored = {f"<{predicate.value}>": value.value for predicate, value in metadata_rows}
            size = endpoint.count_solutions(f"GRAPH {graph} {{ ?s ?p ?o }}")
            if size and (stored.get(WORKSPACE) != workspace or size > int(stored.get(SIZE, 0))):
                raise InputError(
                    f"The graph {graph} holds triples that this workspace did not write. Move "
                    "them, or set write_back.graph to a graph of its own."
                )
            if stored != metadata or size != int(metadata[SIZE]):
                lines += [f'{graph} {key} "{value}" .' for key, value in metadata.items()]
                for request in _build_requests(graph, lines, workspace):
                    endpoint.send_update(update_url, request)
        return None

    def _serialize_facts(self, published: Session) -> list[str]:
        rows = published.query(read_sql("read/export"), proposed=False, min_score=0.0, since=None)
        added = (fact for fact in iter_facts(rows) if fact["change"] != "remove")
        write_n_triples(added, text := io.StringIO(), build_target(self.settings))
        return sorted({line for line in text.getvalue().split("\n") if line and line[0] != "#"})


def _build_requests(graph: str, lines: list[str], workspace: str) -> Iterator[str]:
    """Yield the updates that replace `graph` with `lines`. Only the last one changes `graph`."""
    # Virtuoso refuses blank nodes in INSERT DATA, and a label would not span two requests.
    node = rf"<{FACTMILL_IRI}workspace:{workspace}:\1>"
    lines = [BLANK_SUBJECT.sub(node, line) for line in lines]
    staging = f"<{FACTMILL_IRI}workspace:{workspace}:staging>"
    drop_staging = f"DROP SILENT GRAPH {staging}"
    if len(lines) <= TRIPLES_PER_REQUEST:
        yield f"{drop_staging} ;\nDROP SILENT GRAPH {graph} ;\nINSERT {_format_data(graph, lines)}"
        return
    marker = [f'{staging} {WORKSPACE} "{workspace}" .']
    yield f"{drop_staging} ;\nINSERT {_format_data(staging, marker)}"
    for batch in batched(lines, TRIPLES_PER_REQUEST, strict=False):
        yield f"INSERT {_format_data(staging, batch)}"
    yield f"MOVE {staging} TO {graph} ;\nDELETE {_format_data(graph, marker)}"


def _format_data(graph: str, lines: Iterable[str]) -> str:
    return "\n".join([f"DATA {{ GRAPH {graph} {{", *lines, "} }"])


def _ensure_workspace_id(ledger: Path) -> str:
    entries = read_json(ledger)
    if "workspace" not in entries:
        entries["workspace"] = uuid4().hex
        write_text(ledger, json.dumps(entries))
    return str(entries["workspace"])
