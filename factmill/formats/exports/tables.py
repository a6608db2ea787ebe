"""CSV, JSON Lines and Parquet."""

import csv
import json
from itertools import batched
from pathlib import Path

from factmill.formats.exports.facts import Facts, Output, Target, format_qualifiers
from factmill.terminal import escape_csv_cell

COLUMNS = [
    *["change", "head", "relation", "tail", "head_name", "tail_name"],
    *["score", "status", "sources", "evidence", "fact_id", "verdict", "reason"],
    *["head_type", "tail_type", "tail_value", "tail_datatype", "tail_unit"],
    *["valid_from", "valid_to", "ended", "can_end", "qualifiers"],
]
ROW_GROUP_SIZE = 50_000


def write_csv(facts: Facts, out: Output, _: Target) -> None:
    """The column `verdict` is empty, for a reviewer to fill in."""
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(COLUMNS)
    for fact in facts:
        cells = fact | {"sources": "|".join(fact["sources"]), "verdict": ""}
        cells["qualifiers"] = format_qualifiers(fact)
        writer.writerow([escape_csv_cell(cells[name]) for name in COLUMNS])


def write_json_lines(facts: Facts, out: Output, _: Target) -> None:
    for fact in facts:
        out.write(json.dumps(fact) + "\n")


def write_parquet(facts: Facts, path: Path) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    column_types = {name: pa.string() for name in COLUMNS if name != "verdict"}
    column_types |= dict.fromkeys(["ended", "can_end"], pa.bool_())
    qualifier = pa.struct(dict.fromkeys(["name", "value_id", "value"], pa.string()))
    column_types["qualifiers"] = pa.list_(qualifier)
    schema = pa.schema(column_types | {"score": pa.float64(), "sources": pa.list_(pa.string())})
    with ParquetWriter(path, schema) as writer:
        for row_group in batched(facts, ROW_GROUP_SIZE, strict=False):
            writer.write_table(pa.Table.from_pylist(list(row_group), schema))
