"""RDF files, and OWL ontologies in any of RDF's syntaxes."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from factmill.formats.files import (
    import_optional,
    open_bytes,
    split_file_name,
    translate_parse_errors,
)
from factmill.formats.kb.graphs import BASE_IRI, RdfGraphReader
from factmill.formats.records import FormatError, InvalidRecord, Row
from factmill.formats.text import escape_surrogates
from factmill.settings.inputs import GraphSettings

# pyoxigraph's name for each. An .owl file may be RDF/XML or Turtle.
FORMATS = {
    ".nt": "N_TRIPLES",
    ".nq": "N_QUADS",
    ".ttl": "TURTLE",
    ".trig": "TRIG",
    ".n3": "N3",
    ".rdf": "RDF_XML",
    ".jsonld": "JSON_LD",
    ".owl": "",
}
LINE_FORMATS = ("N_TRIPLES", "N_QUADS")
BOM = b"\xef\xbb\xbf"
XML = re.compile(rb"\s*<(?:[?!]|[\w:]+\s+xml)")
OWL_SYNTAXES = re.compile(rb"<Ontology\s|^(?:Prefix|Ontology)[(:]", re.MULTILINE)


def read_rdf(path: Path, settings: GraphSettings) -> Iterator[Row | InvalidRecord]:
    """In line formats an invalid line affects no other. Elsewhere `line` counts statements."""
    oxigraph, graph = import_optional("pyoxigraph", "rdf"), RdfGraphReader(settings)
    with open_bytes(path) as file:
        prefix = file.read(4096)
        file.seek(len(BOM) if prefix.startswith(BOM) else 0)
        name = FORMATS[split_file_name(path)[1]] or _detect_owl_syntax(prefix.removeprefix(BOM))
        syntax = getattr(oxigraph.RdfFormat, name)
        if name in LINE_FORMATS:
            yield from _read_line_format(oxigraph, file, syntax, graph)
        else:
            with translate_parse_errors(syntax.name):
                statements = oxigraph.parse(file, syntax, base_iri=BASE_IRI, lenient=True)
                for number, statement in enumerate(statements, start=1):
                    yield from graph.read_rows(number, statement)
    yield from graph.read_deferred_rows()


def _read_line_format(
    oxigraph: Any, file: IO[bytes], syntax: Any, graph: RdfGraphReader
) -> Iterator[Row | InvalidRecord]:
    for number, line in enumerate(file, start=1):
        try:
            statements = list(oxigraph.parse(line.removeprefix(BOM), syntax, lenient=True))
        except SyntaxError as error:
            cause = error.msg.rpartition(": ")[2]
            raw = escape_surrogates(line.decode(errors="replace"))
            yield InvalidRecord(
                number, None, raw, f"it is not an {syntax.name} statement ({cause})"
            )
            continue
        for statement in statements:
            yield from graph.read_rows(number, statement)


def _detect_owl_syntax(prefix: bytes) -> str:
    if b"<rdf:RDF" not in prefix and OWL_SYNTAXES.search(prefix):
        raise FormatError("it is in one of OWL's own syntaxes; save it as RDF/XML or Turtle")
    return "RDF_XML" if XML.match(prefix) else "TURTLE"
