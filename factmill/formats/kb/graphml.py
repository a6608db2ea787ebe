"""GraphML, as NetworkX, LightRAG, Neo4j, Gephi, yEd, Cytoscape and TinkerPop write it.

NetworkX's reader is not used, since it loses the order of an undirected edge's ends.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from lxml import etree

from factmill.formats.columns import normalize_column_name
from factmill.formats.files import open_bytes, translate_parse_errors
from factmill.formats.kb.headers import ALIAS_COLUMNS, COLUMN_SYNONYMS, KbColumns
from factmill.formats.kb.rows import parse_kb_records
from factmill.formats.records import Fields, FormatError, InvalidRecord, Row
from factmill.formats.text import unquote_cell
from factmill.settings.inputs import ColumnSettings

# The attributes that may hold each field, best first.
NAME_ATTRIBUTES = ["name", *COLUMN_SYNONYMS["name"].split(), "shared_name", "nodelabel"]
TYPE_ATTRIBUTES = ["type", *COLUMN_SYNONYMS["type"].split(), "labelv"]
DESCRIPTION_ATTRIBUTES = ["description", *COLUMN_SYNONYMS["description"].split(), "desc"]
RELATION_ATTRIBUTES = [
    *("predicate", "relation", "label", "labele", "edge_label", "edgelabel"),
    *COLUMN_SYNONYMS["relation"].split(),
    *("interaction", "name", "keywords"),
]
EDGE_DIRECTIONS = ("Directed", "Undirected")  # Gephi's edge type, which is no relation.
MERGE_SEPARATOR = "<SEP>"  # LightRAG joins the attributes of merged nodes and edges with it.
KEYWORD_SEPARATOR = re.compile(f",|{MERGE_SEPARATOR}")
NODE_COLUMNS, EDGE_COLUMNS = (KbColumns([t], ColumnSettings()) for t in ("entities", "triples"))


def read_graphml(path: Path, settings: ColumnSettings) -> Iterator[Row | InvalidRecord]:
    """Nodes are entities. An edge is a triple from its source to its target, directed or not."""
    keys = _Keys()
    edge_attributes: set[str] = set()
    edge_count = labelled_count = 0
    for tag, element in _iter_elements(path):
        line = element.sourceline or 0
        if tag == "key":
            keys.add_key(element)
        elif tag == "node":
            node = _read_node(element, keys.get_attributes(element, tag), settings)
            yield from parse_kb_records([Fields(line, node)], NODE_COLUMNS)
        elif tag == "edge":
            attributes = keys.get_attributes(element, tag)
            edges = _read_edge(element, attributes, settings)
            edge_attributes.update(attributes)
            edge_count, labelled_count = edge_count + 1, labelled_count + bool(edges[0]["relation"])
            yield from parse_kb_records((Fields(line, edge) for edge in edges), EDGE_COLUMNS)
        else:
            yield InvalidRecord(line, None, "", "a hyperedge is not a triple")
    if edge_count and not labelled_count:
        raise FormatError(
            "no edge names its relation. Set columns.relation to one of the edges' attributes: "
            f"{', '.join(sorted(edge_attributes))[:200] or 'they have none'}"
        )


class _Keys:
    """The file's attribute declarations."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self.defaults: dict[str, dict[str, str]] = {"node": {}, "edge": {}}

    def add_key(self, key: Any) -> None:
        name = self.names[key.get("id")] = normalize_column_name(
            key.get("attr.name") or key.get("id")
        )
        for tag, defaults in self.defaults.items():
            if key.get("for", "all") in (tag, "all"):
                defaults[name] = key.findtext("{*}default", "").strip()

    def get_attributes(self, element: Any, tag: str) -> dict[str, str]:
        """Return the non-empty fields. Neo4j's labels are XML attributes; yEd's are graphics."""
        attributes = self.defaults[tag] | {
            k: element.get(k) for k in ("label", "labels") if element.get(k)
        }
        attributes["desc"] = element.findtext("{*}desc", "")
        for data in element.iterchildren("{*}data"):
            key = data.get("key", "")
            attributes[self.names.get(key) or normalize_column_name(key)] = data.text or ""
            for label in data.iter("{*}NodeLabel", "{*}EdgeLabel"):
                if (label.text or "").strip():
                    attributes.setdefault(f"{tag}label", " ".join(label.text.split()))
        return {name: text for name, raw in attributes.items() if (text := unquote_cell(raw))}


def _iter_elements(path: Path) -> Iterator[tuple[str, Any]]:
    """Each element is freed after it is yielded."""
    tags = [f"{{*}}{tag}" for tag in ("key", "node", "edge", "hyperedge")]
    with open_bytes(path) as file, translate_parse_errors("GraphML"):
        events = etree.iterparse(file, tag=tags, resolve_entities="internal", no_network=True)
        for _, element in events:
            yield etree.QName(element).localname, element
            element.clear()
            while element.getprevious() is not None:
                del element.getparent()[0]
        if (root := etree.QName(events.root).localname) != "graphml":
            raise FormatError(f"it is not GraphML: its root element is <{root}>")


def _read_node(node: Any, attributes: dict[str, str], settings: ColumnSettings) -> dict[str, str]:
    name_key = _find_attribute(attributes, [settings.entity_name, *NAME_ATTRIBUTES])
    type_key = _find_attribute(attributes, [settings.entity_type, *TYPE_ATTRIBUTES])
    types = attributes.get(type_key, "")
    description = attributes.get(_find_attribute(attributes, DESCRIPTION_ATTRIBUTES), "")
    alias_keys = sorted(
        attributes.keys() & {normalize_column_name(settings.entity_aliases), *ALIAS_COLUMNS}
    )
    return {
        "id": unquote_cell(node.get("id", "")),
        "name": attributes.get(name_key) or unquote_cell(node.get("id", "")),
        "type": types.strip(":").replace(":", "|") if types.startswith(":") else types,
        "description": unquote_cell(description.partition(MERGE_SEPARATOR)[0]),
        "aliases": "|".join(attributes[key] for key in alias_keys),
    }


def _read_edge(
    edge: Any, attributes: dict[str, str], settings: ColumnSettings
) -> list[dict[str, str]]:
    """Yield one triple, or one for each of LightRAG's keywords."""
    candidates = {name: text for name, text in attributes.items() if text not in EDGE_DIRECTIONS}
    key = _find_attribute(candidates, [settings.relation, *RELATION_ATTRIBUTES])
    relations = [attributes.get(key, "")]
    if key == "keywords":
        keywords = (word.strip('" ') for word in KEYWORD_SEPARATOR.split(relations[0]))
        relations = list(dict.fromkeys(filter(None, keywords))) or [""]
    row = {
        "head": unquote_cell(edge.get("source", "")),
        "tail": unquote_cell(edge.get("target", "")),
        "negated": attributes.get("negated", ""),
    }
    return [row | {"relation": relation} for relation in relations]


def _find_attribute(attributes: dict[str, str], names: Sequence[str]) -> str:
    return next((name for name in map(normalize_column_name, names) if name in attributes), "")
