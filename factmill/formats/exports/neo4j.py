"""The two CSV files for `neo4j-admin database import`."""

import csv
import json

from factmill.formats.exports.facts import (
    Facts,
    Output,
    Target,
    format_qualifiers,
    get_tail_value,
    get_types,
)
from factmill.ids import is_provisional

FILES = ("nodes.csv", "relationships.csv")
NODES = ["id:ID", "name", ":LABEL", "provisional:boolean", "value", "date:date", "number:double"]
NODES += ["unit"]
RELATIONSHIPS = [":START_ID", ":TYPE", ":END_ID", "score:double", "status", "sources", "fact_id"]
RELATIONSHIPS += ["valid_from", "valid_to", "ended:boolean", "qualifiers"]


def write_neo4j(facts: Facts, nodes_out: Output, relationships_out: Output, target: Target) -> None:
    """Write a value as a node, whose `date` is set only at day precision."""
    nodes = csv.writer(nodes_out, lineterminator="\n")
    relationships = csv.writer(relationships_out, lineterminator="\n")
    nodes.writerow(NODES)
    relationships.writerow(RELATIONSHIPS)
    written_ids = set()
    for fact in facts:
        if fact["change"] == "remove":
            target.record_omission(fact, "Neo4j's import format has no removals")
            continue
        for side in ("head", "tail"):
            if (entity_id := fact[side]) in written_ids:
                continue
            written_ids.add(entity_id)
            value_cells = ["", "", "", ""]
            if side == "tail" and (value := get_tail_value(fact)):
                day = value.lexical if value.precision == "day" else ""
                number = "" if value.precision else value.lexical
                value_cells = [value.lexical, day, number, value.unit]
            name = " ".join((fact[f"{side}_name"] or entity_id).split())
            labels = ";".join(label.replace(";", ",") for label in get_types(fact, side))
            provisional = str(is_provisional(entity_id)).lower()
            nodes.writerow([entity_id, name, labels, provisional, *value_cells])
        triple = [fact[name] for name in ("head", "relation", "tail")]
        sources = json.dumps(fact["sources"])
        cells = [*triple, fact["score"], fact["status"], sources, fact["fact_id"]]
        cells += [fact["valid_from"], fact["valid_to"], str(fact["ended"]).lower()]
        relationships.writerow([*cells, format_qualifiers(fact)])
