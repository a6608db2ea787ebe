"""Matching a header to a KB table, and assigning a role to each column."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from factmill.formats.columns import ColumnSpec, normalize_column_name
from factmill.formats.kb.headerless import count_title_rows, infer_header
from factmill.settings.inputs import ColumnSettings


class Table(NamedTuple):
    required: list[str]
    optional: list[str]
    rare: tuple[str, ...] = ()

    @property
    def columns(self) -> list[str]:
        """The header of a new file."""
        return self.required + self.optional

    @property
    def all_columns(self) -> list[str]:
        return [*self.columns, *self.rare]


TABLES = {
    "entities": Table(["id", "name"], ["type"], ("description",)),
    "aliases": Table(["id", "alias"], []),
    "relations": Table(
        ["id"],
        ["name", "aliases", "symmetric", "single_valued"],
        ("description", "head_types", "tail_types", "template"),
    ),
    "triples": Table(
        ["head", "relation", "tail"], [], ("negated", "valid_from", "valid_to", "ended")
    ),
    "redirects": Table(["old_id", "new_id"], []),
    "blocked": Table(["alias"], ["id"]),
    "qualifiers": Table(["relation", "name", "type", "template"], []),
}
# Each column's synonyms by priority, as in KGX, Neo4j, Neptune, Hetionet and query results.
COLUMN_SYNONYMS = {
    "head": "head_id subject subject_id :start_id _start ~from start_id source_id from_id source "
    "from src start node1 entity1 x_index x_id s h item head_entity",
    "relation": "relation_id predicate predicate_id :type _type ~label metaedge property prop "
    "relationship relation_type relationship_type edge_type rel p r type label",
    "tail": "tail_id object object_id :end_id _end ~to end_id target_id to_id target "
    "to dst end node2 entity2 y_index y_id o t value tail_entity",
    "id": "entity_id :id _id ~id node_id identifier curie iri uri qid item entity",
    "name": "entity_name node_name preferred_label pref_label preflabel label title",
    "type": "types entity_type :label _labels ~label category categories node_type kind labels",
    "alias": "synonym aliases synonyms alt_label altlabel",
    "aliases": "synonyms",
    "description": "definition comment",
    "head_types": "head_type domain",
    "tail_types": "tail_type range",
    "valid_from": "start_date start_time startdate starttime date_from from_date since start_year",
    "valid_to": "end_date end_time enddate endtime date_to to_date valid_until until end_year",
    "old_id": "old from from_id",
    "new_id": "new to to_id",
}
# These map to a triple's dates unless they are already mapped to its head and tail.
BOUND_NAMES = {"valid_from": {"start", "from"}, "valid_to": {"end", "to"}}
ALIAS_COLUMNS = {
    *("alias", "aliases", "synonym", "synonyms", "exact_synonym", "exact_synonyms"),
    *("alt_label", "alt_labels", "altlabel", "altlabels"),
}
SETTINGS = {
    "triples": {"head": "head", "relation": "relation", "tail": "tail"},
    "entities": {"id": "entity_id", "name": "entity_name", "type": "entity_type"},
}
# The attribute columns of `item`: itemLabel, item_name, item_type.
NAME_SUFFIXES = ("label", "_label", "_name")
TYPE_SUFFIXES = ("_type", "_category")
# Neo4j's, such as personId:ID(Person), :START_ID(Person) and born:int.
NEO4J_ID = re.compile(r"([^:]*)(:(?:start_|end_)?id)(?:\((.*)\))?(?:\{.*\})?")
NEO4J_TYPED = re.compile(r"(.+):(?:string|int|long|float|double|boolean|date|datetime)(?:\[\])?")


class ColumnMapping(NamedTuple):
    """How to read the records under one header."""

    table: str
    columns: dict[str, str]  # The header's column name, by role.
    id_spaces: dict[str, str]  # Neo4j's id prefixes, by column name.
    names: dict[str, str]  # For head, relation and tail, the column with its name.
    types: dict[str, str]  # For head and tail, the column with its type.
    aliases: list[str]  # The columns with an entity's aliases.
    relations: dict[str, str | None]  # The label column of each relation column.

    @property
    def missing(self) -> list[str]:
        required = ["head"] if self.relations else TABLES[self.table].required
        return [name for name in required if name not in self.columns]


class KbColumns(ColumnSpec):
    def __init__(
        self,
        tables: Sequence[str],
        settings: ColumnSettings,
        *,
        constants: Mapping[str, str] | None = None,
        is_plain_text: bool = False,
    ) -> None:
        """The header may be that of any of `tables`, which are tried in turn.

        `constants` are columns that the file's path gives. Plain text is not expected to have a
        header.
        """
        super().__init__(*[TABLES[tables[0]].required] * 2)
        self.tables, self.settings, self.is_plain_text = tables, settings, is_plain_text
        self.constants = {
            normalize_column_name(name): cell for name, cell in (constants or {}).items()
        }
        self.mappings: dict[tuple[str, ...], ColumnMapping] = {}

    def get_mapping(self, header: Iterable[str]) -> ColumnMapping:
        if (key := tuple(header)) not in self.mappings:
            mappings = [
                _map_columns(table, [*key, *self.constants], self.settings) for table in self.tables
            ]
            self.mappings[key] = next(
                (mapping for mapping in mappings if not mapping.missing), mappings[0]
            )
        return self.mappings[key]

    def parse_header(self, cells: Iterable[object]) -> list[str]:
        return [normalize_column_name(cell) for cell in cells]

    def list_used_columns(self, header: Sequence[str]) -> list[str]:
        mapping = self.get_mapping(header)
        named = [
            *mapping.columns.values(),
            *mapping.names.values(),
            *mapping.types.values(),
            *mapping.aliases,
        ]
        return [*named, *mapping.relations, *filter(None, mapping.relations.values()), "fact_id"]

    def list_missing_columns(self, header: Sequence[str]) -> list[str]:
        return self.get_mapping(header).missing

    def format_hint(self, missing: Sequence[str]) -> str:
        keys = SETTINGS.get(self.tables[0], {})
        settings = [f"columns.{keys[name]}" for name in missing if name in keys]
        numbers = ", or with no header its number" if self.tables[0] == "triples" else ""
        return f". Set {' and '.join(settings)} to the column's name{numbers}" if settings else ""

    def infer_missing_header(
        self, rows: Sequence[Sequence[object]]
    ) -> tuple[int, list[str]] | None:
        texts = [[str(cell).strip() for cell in row] for row in rows]
        title_count = count_title_rows(texts)
        nonblank_rows = list(filter(any, texts[title_count:]))
        header = (
            self._infer_header(nonblank_rows)
            if "triples" in self.tables and nonblank_rows
            else None
        )
        return (title_count, header) if header else None

    def _infer_header(self, nonblank_rows: list[list[str]]) -> list[str] | None:
        configured = [self.settings.head, self.settings.relation, self.settings.tail]
        if all(name.isdecimal() for name in configured):
            header = [str(number) for number in range(1, len(nonblank_rows[0]) + 1)]
            return None if self.list_missing_columns(header) else header
        return (
            None
            if any(configured)
            else infer_header(nonblank_rows, is_plain_text=self.is_plain_text)
        )


def _map_columns(table: str, header: Sequence[str], settings: ColumnSettings) -> ColumnMapping:
    column_by_name, id_spaces = _index_column_names(header)
    columns: dict[str, str] = {}
    for role in TABLES[table].all_columns:
        names = [role, *COLUMN_SYNONYMS.get(role, "").split()]
        if role == "id":
            names.insert(0, ":id")  # Edges refer to this one, whatever the node's own id.
        elif role in BOUND_NAMES and BOUND_NAMES[role].isdisjoint(columns.values()):
            names += sorted(BOUND_NAMES[role])
        elif role == "relation" and "subject" in column_by_name:
            names.insert(0, "predicate")  # KGX keeps the source's own term in `relation`.
        if setting := SETTINGS.get(table, {}).get(role):
            names.insert(0, normalize_column_name(getattr(settings, setting)))
        if column := next(
            (column_by_name[name] for name in names if name and name in column_by_name), None
        ):
            columns[role] = column
    mapping = ColumnMapping(table, columns, id_spaces, {}, {}, [], {})
    labelled = [name for name in header if f"{name}label" in header and name]
    if table == "entities":
        _map_entity_columns(
            mapping, column_by_name, labelled, normalize_column_name(settings.entity_aliases)
        )
    elif table == "triples":
        _map_triple_columns(mapping, header, labelled)
    return mapping


def _index_column_names(header: Sequence[str]) -> tuple[dict[str, str], dict[str, str]]:
    """Return the column for each accepted name, and the Neo4j id space of each column."""
    column_by_name = {name: name for name in header}
    id_spaces: dict[str, str] = {}
    for name in header:
        if match := NEO4J_ID.fullmatch(name):
            column_by_name = dict.fromkeys(match.group(1, 2), name) | column_by_name
            id_spaces |= {name: f"{match[3]}:"} if match[3] else {}
        elif match := NEO4J_TYPED.fullmatch(name):
            column_by_name.setdefault(match[1], name)
    return column_by_name, id_spaces


def _map_entity_columns(
    mapping: ColumnMapping, column_by_name: dict[str, str], labelled: list[str], setting: str
) -> None:
    """A query service names a label column after its id column, with the suffix `Label`."""
    if labelled:
        key = mapping.columns.setdefault("id", labelled[0])
        if key in labelled:
            mapping.columns.setdefault("name", f"{key}label")
    if (key := mapping.columns.get("type", "")) in labelled:
        mapping.columns["type"] = f"{key}label"
    if (key := f"{mapping.columns.get('id')}description") in column_by_name:
        mapping.columns.setdefault("description", key)
    names = ALIAS_COLUMNS | {setting, f"{mapping.columns.get('id')}altlabel"}
    mapping.aliases.extend(
        dict.fromkeys(column_by_name[name] for name in column_by_name if name and name in names)
    )


def _map_triple_columns(mapping: ColumnMapping, header: Sequence[str], labelled: list[str]) -> None:
    columns = mapping.columns
    if labelled and mapping.missing:
        # A query result with arbitrary variable names. The first column is the head.
        unassigned = [
            name for name in header if name and not name.endswith(("label", "description"))
        ]
        head = columns.setdefault("head", labelled[0])
        unassigned = [name for name in unassigned if name not in (head, columns.get("relation"))]
        unassigned = [
            n for n in unassigned if n not in (columns.get("valid_from"), columns.get("valid_to"))
        ]
        if columns.get("relation") in (None, "type") and unassigned:
            types = {"head": columns.pop("relation")} if "relation" in columns else {}
            mapping.types.update(types)
            columns.pop("tail", None)
            mapping.relations.update(
                {n: f"{n}label" if n in labelled else None for n in unassigned}
            )
        elif len(unassigned) == 1:
            columns.setdefault("tail", unassigned[0])
    for role in columns.keys() & {"head", "relation", "tail"}:
        stem = re.sub(r"_(id|index)$", "", columns[role])
        for suffixes, column_by_role in (
            (NAME_SUFFIXES, mapping.names),
            (TYPE_SUFFIXES, mapping.types),
        ):
            names = [prefix + suffix for prefix in (stem, role) for suffix in suffixes]
            if name := next((name for name in names if name in header), None):
                column_by_role[role] = name
