"""Converts the rows of a file or a database table to KB records."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from factmill.formats.kb.headers import TABLES, ColumnMapping, KbColumns
from factmill.formats.kb.periods import build_period, parse_bound
from factmill.formats.kb.tails import encode_tail
from factmill.formats.kb.vocabularies import NAMES, TYPE
from factmill.formats.records import Fields, FormatError, InvalidRecord, Row
from factmill.formats.tables import format_cell, require_cells
from factmill.terminal import unescape_csv_cell
from factmill.values import is_value, parse_value

FLAG_COLUMNS = ("symmetric", "single_valued", "negated")
FLAGS = dict.fromkeys(["true", "t", "yes", "y", "x", "1", "1.0"], "true") | dict.fromkeys(
    ["false", "f", "no", "n", "", "0", "0.0"], "false"
)
# The separator between a cell's values, by the suffix of the column's name.
LIST_SEPARATORS = {":label": ";", "~label": ";", "[]": ";", "_labels": ":", "altlabel": ", "}
LIST_SUFFIXES = tuple(LIST_SEPARATORS)
TEMPLATE_EXAMPLES = {
    "relations": "{head} was born in {tail}",
    "qualifiers": "{head} acquired {tail} for {value}",
}
PERIOD_COLUMNS = ("valid_from", "valid_to", "ended")
DEFAULT_CELLS = {
    name: {role: "false" if role in FLAG_COLUMNS else "" for role in table.all_columns}
    for name, table in TABLES.items()
}


def parse_kb_records(
    rows: Iterable[Fields | InvalidRecord], columns: KbColumns
) -> Iterator[Row | InvalidRecord]:
    """The keys of each of `rows` are column names, as `columns.parse_header` returns them."""
    seen: set[tuple[str, ...]] = set()
    nodes = KbColumns(["entities"], columns.settings)
    for row in rows:
        if isinstance(row, InvalidRecord):
            yield row
            continue
        mapping = columns.get_mapping(row.values)
        values = columns.constants | row.values if columns.constants else row.values
        if "_start" in values and not values["_start"]:
            # Neo4j's APOC writes nodes and edges in one file.
            mapping = nodes.get_mapping(row.values)
        try:
            records = list(_parse_row(mapping, values))
        except FormatError as error:
            yield row.mark_invalid(
                mapping.columns.get(TABLES[mapping.table].required[0], ""), str(error)
            )
            continue
        if mapping.table == "triples" and not mapping.columns.keys().isdisjoint(PERIOD_COLUMNS):
            try:
                records += _list_periods(mapping, values, records, columns.settings.date_order)
            except FormatError as error:
                yield InvalidRecord(
                    row.line, "", ascii(values), f"{error}. The triple is read undated"
                )
        for kind, cells in records:
            # An entity's name is repeated in each of its triples' rows.
            if kind in ("cell_name", "property"):
                if (key := (kind, *cells)) in seen:
                    continue
                seen.add(key)
            yield Row(row.line, cells, kind)


def _parse_row(mapping: ColumnMapping, values: dict[str, Any]) -> Iterator[tuple[str, list[str]]]:
    cells = DEFAULT_CELLS[mapping.table].copy()
    for role, column in mapping.columns.items():
        if role in cells:
            cell = _get_cell(mapping, values, column)
            cells[role] = _parse_flag(role, cell) if role in FLAG_COLUMNS else cell
    if mapping.relations:
        yield from _parse_relation_columns(mapping, values, cells["head"])
        return
    require_cells(TABLES[mapping.table].required, list(cells.values()))
    if mapping.table == "triples":
        yield from _parse_triple(mapping, values, cells)
        return
    if template := cells.get("template"):
        _validate_template(template, mapping.table)
    if mapping.table == "entities" and (description := cells.pop("description")):
        yield "description", [cells["id"], description]
    yield mapping.table, list(cells.values())
    for column in mapping.aliases:
        aliases = filter(None, map(str.strip, _get_cell(mapping, values, column).split("|")))
        yield from (("aliases", [cells["id"], alias]) for alias in aliases)


def _parse_triple(
    mapping: ColumnMapping, values: dict[str, Any], cells: dict[str, str]
) -> Iterator[tuple[str, list[str]]]:
    kind = "negatives" if cells.pop("negated") == "true" else "triples"
    if "fact_id" in values:  # An export, whose cells are escaped for spreadsheets.
        cells = {role: unescape_csv_cell(cell) for role, cell in cells.items()}
    head, relation, tail = cells["head"], cells["relation"], cells["tail"]
    # A query for all of a graph's statements returns its names and types too.
    if relation in NAMES or relation == TYPE:
        yield "cell_name", [head, tail, ""] if relation in NAMES else [head, "", tail]
        return
    if tail_cells := encode_tail(head, tail, values[mapping.columns["tail"]]):
        yield kind, [head, relation, *tail_cells]
    for role in (
        mapping.names.keys() | mapping.types.keys() if mapping.names or mapping.types else ()
    ):
        name, types = (
            _get_cell(mapping, values, columns.get(role))
            for columns in (mapping.names, mapping.types)
        )
        if role == "tail" and tail_cells[:1] != [tail]:
            continue
        if role != "relation":
            yield from _build_name_record(cells[role], name, types)
        elif name:
            yield "property", [relation, name]


def _list_periods(
    mapping: ColumnMapping,
    values: dict[str, Any],
    records: list[tuple[str, list[str]]],
    date_order: str,
) -> list[tuple[str, list[str]]]:
    """Return the period of each triple among a row's `records`."""
    start, end, ended = (
        unescape_csv_cell(_get_cell(mapping, values, mapping.columns.get(r)))
        for r in PERIOD_COLUMNS
    )
    dates = [parse_bound(cell, date_order) for cell in (start, end)]
    is_ended = _parse_flag("ended", ended) == "true" if ended else None
    return [
        record
        for kind, cells in records
        if kind == "triples"
        for record in build_period(cells, *dates, is_ended=is_ended)
    ]


def _parse_relation_columns(
    mapping: ColumnMapping, values: dict[str, Any], head: str
) -> Iterator[tuple[str, list[str]]]:
    require_cells(["head"], [head])
    yield from _build_name_record(
        head, *(_get_cell(mapping, values, f.get("head")) for f in (mapping.names, mapping.types))
    )
    for relation, name_column in mapping.relations.items():
        tail = _get_cell(mapping, values, relation)
        if tail and (tail_cells := encode_tail(head, tail, values[relation])):
            yield "triples", [head, relation, *tail_cells]
            yield from _build_name_record(
                tail_cells[0], _get_cell(mapping, values, name_column), ""
            )


def _build_name_record(key: str, name: str, types: str) -> Iterator[tuple[str, list[str]]]:
    """A value's name is only another spelling of it, and does not make it an entity."""
    if is_value(key) or (name and name == key):
        name = ""
    elif name and key[-1].isdigit() and (value := parse_value(name)):
        name = "" if value.lexical == key else name
    if name or types:
        yield "cell_name", [key, name, types]


def _get_cell(mapping: ColumnMapping, values: dict[str, Any], column: str | None) -> str:
    if column is None:
        return ""
    value = values[column]
    is_plain_text = type(value) is str and value.isprintable()
    if not (text := value.strip() if is_plain_text else format_cell(column, value)):
        return ""
    if column.endswith(LIST_SUFFIXES):
        separator = next(
            separator for suffix, separator in LIST_SEPARATORS.items() if column.endswith(suffix)
        )
        text = text.strip(separator).replace(separator, "|")
    return mapping.id_spaces.get(column, "") + text


def _validate_template(template: str, table: str) -> None:
    example = TEMPLATE_EXAMPLES[table]
    if missing := [name for name in re.findall(r"\{\w+\}", example) if name not in template]:
        raise FormatError(
            f"its template {template[:80]!r} lacks {' and '.join(missing)}; write one such as "
            f'"{example}"'
        )


def _parse_flag(column: str, cell: str) -> str:
    if (flag := FLAGS.get(cell.casefold())) is None:
        raise FormatError(f"{column} is {cell!r}; write true or false")
    return flag
