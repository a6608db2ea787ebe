"""Commands for Wikidata's QuickStatements, version 1."""

import re
from collections.abc import Iterator

from factmill.formats.exports.facts import Fact, Facts, Output, Target, get_dates, get_types
from factmill.formats.exports.rdf import convert_to_iri
from factmill.ids import is_new_entity
from factmill.values import Value, is_value
from factmill.values.units import UNITS

WIKIDATA = re.compile(r"(?:https?://www\.wikidata\.org/(?:entity|prop/direct)/|wdt?:)?([QP]\d+)")
PRECISIONS = {"century": 7, "decade": 8, "year": 9, "month": 10, "day": 11}
DATE_PROPERTIES = {"start": "P580", "end": "P582", "point": "P585"}
FIRST_GREGORIAN_DAY = (1582, 10, 15)  # Sources give earlier dates in the Julian calendar.
DATE = re.compile(r"(-?[\dX]{4})(?:-(\d\d))?(?:-(\d\d))?")


class InexpressibleError(Exception):
    """QuickStatements cannot express a fact or a qualifier."""


def write_quickstatements(facts: Facts, out: Output, target: Target) -> None:
    """Create an item for each new entity. Its facts follow, and refer to it as LAST."""
    new_items: dict[str, list[str]] = {}
    for fact in facts:
        sides = [side for side in ("head", "tail") if is_new_entity(fact[side])]
        try:
            if sides and fact["change"] == "remove":
                raise InexpressibleError("the id of the new entity's item is not known")
            if len(sides) > 1:
                raise InexpressibleError("it joins two new entities; put one in the KB first")
            command = _build_command(fact, target)
        except InexpressibleError as error:
            target.record_omission(fact, str(error))
            continue
        if sides:
            creation = list(_build_creation_commands(fact, sides[0], target.language))
            new_items.setdefault(fact[sides[0]], creation).append(command)
        else:
            out.write(command + "\n")
    for commands in new_items.values():
        out.write("\n".join(commands) + "\n")


def _build_command(fact: Fact, target: Target) -> str:
    """A source that is a URL becomes a reference, and the others an edit summary."""
    relation = _parse_wikidata_id(target.properties.get(fact["relation"], fact["relation"]), "P")
    if not relation:
        raise InexpressibleError("the relation has no Wikidata property; see export.properties")
    cells = [_format_item(fact["head"]), relation, _format_object(fact["tail"])]
    if fact["change"] == "remove":
        return "-" + "\t".join(cells)
    cells += _list_qualifier_cells(fact, target)
    urls = {
        name: url
        for name in fact["sources"]
        if name.startswith("http") and (url := convert_to_iri(name))
    }
    others = [re.sub(r"[^\w.:-]+", " ", name) for name in fact["sources"] if name not in urls]
    cells += ["S854", f'"{next(iter(urls.values()))}"'] if urls else []
    return "\t".join(cells) + (f" /* {', '.join(others)} */" if others else "")


def _list_qualifier_cells(fact: Fact, target: Target) -> Iterator[str]:
    """An end with no date is an end time of "unknown value"."""
    for role, date in get_dates(fact).items():
        yield from (DATE_PROPERTIES[role], _format_value(date))
    if fact["ended"] and not fact["valid_to"]:
        yield from (DATE_PROPERTIES["end"], "somevalue")
    for name, value_id, _ in map(dict.values, fact["qualifiers"]):
        try:
            if not (key := _parse_wikidata_id(target.properties.get(name, name), "P")):
                raise InexpressibleError("it has no Wikidata property; see export.properties")
            if is_new_entity(value_id):
                raise InexpressibleError("its value is a new entity")
            yield from (key, _format_object(value_id))
        except InexpressibleError as error:
            target.record_omission(fact, f"only its qualifier {name!r}, since {error}")


def _build_creation_commands(fact: Fact, side: str, language: str) -> Iterator[str]:
    """Yield the commands for a new item. A type without a Wikidata id is its description."""
    yield "CREATE"
    yield f"LAST\tL{language.lower()}\t{_format_string(fact[f'{side}_name'])}"
    types = {name: _parse_wikidata_id(name, "Q") for name in get_types(fact, side)}
    yield from (f"LAST\tP31\t{item}" for item in types.values() if item)
    if descriptions := [name for name, item in types.items() if not item]:
        yield f"LAST\tD{language.lower()}\t{_format_string(', '.join(descriptions))}"


def _format_object(key: str) -> str:
    return _format_value(Value.from_id(key)) if is_value(key) else _format_item(key)


def _format_item(key: str) -> str:
    if not (item := "LAST" if is_new_entity(key) else _parse_wikidata_id(key, "Q")):
        raise InexpressibleError(f"{key!r} is not the id of a Wikidata item")
    return item


def _parse_wikidata_id(key: str, prefix: str) -> str | None:
    match = WIKIDATA.fullmatch(key)
    return match[1] if match and match[1].startswith(prefix) else None


def _format_value(value: Value) -> str:
    if value.kind != "date":
        unit_id = UNITS[value.unit].wikidata if value.unit in UNITS else value.unit
        if not (unit := _parse_wikidata_id(unit_id, "Q")) and value.unit:
            raise InexpressibleError(f"no Wikidata item is known for the unit {value.unit}")
        return value.lexical + (f"U{unit[1:]}" if unit else "")
    if not (match := DATE.fullmatch(value.lexical)):
        raise InexpressibleError("Wikidata has no date without a year")
    # A century is named by a year inside it, and Wikidata counts no year 0.
    year = int(match[1].replace("XX", "50").replace("X", "0"))
    month, day = match[2] or "00", match[3] or "00"
    precision = PRECISIONS[value.precision or "year"]
    calendar = "/J" if (year, int(month), int(day)) < FIRST_GREGORIAN_DAY else ""
    return f"{year - (year < 1):+05}-{month}-{day}T00:00:00Z/{precision}{calendar}"


def _format_string(text: str) -> str:
    """Quote `text`. The format has no escapes, so its delimiters become spaces."""
    return '"' + re.sub(r"(?:[\s|\x00-\x1f]|/\*|\*/)+", " ", text).strip() + '"'
