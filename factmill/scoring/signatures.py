"""Type signatures, adapted to a large KB's noise and to the classes of a recogniser's entities."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from factmill.linking.recognised.entity_classes import (
    COUNTRY_TYPE,
    GENERIC_TYPES,
    LOCATION,
    ORGANIZATION,
    OTHER,
    classify_entity,
    classify_type_name,
    is_country_type,
)
from factmill.sql.session import read_sql
from factmill.sql.store import Store
from factmill.storage.discovery import LinkerConfig

# With this many entities on a side, it drops a type that under MIN_SIDE_SHARE of them have, unless
# they are MIN_TYPE_SHARE of all the entities with that type: a few cities grant citizenship.
# With as many triples, it drops a class that has under MIN_SIDE_SHARE of them.
MIN_PRUNED_COUNT, MIN_SIDE_SHARE, MIN_TYPE_SHARE = 100, 0.05, 0.1
OPEN_CLASS_SHARE = 0.7  # A side that admits this share of a class's entities admits all of them.
MIN_CLASS_SHARE = 0.05
CONFUSED_CLASS_SHARE = 0.02  # The recogniser takes a title for an organisation, and the reverse.


class TypeSet(NamedTuple):
    types: frozenset[str]
    entity_class: str | None
    entity_count: int
    triple_count: int


def adapt_signatures(
    store: Store, signatures: list[dict[str, Any]], config: LinkerConfig
) -> list[dict[str, Any]]:
    """Each side gains the types of new entities. `new_type_shares` has, for the head and the tail,
    the share of the KB's entities of such a type's class that the side admits."""
    if not config.new_entity_types:
        return signatures

    def build_type_set(types: Iterable[str], count: int, triple_count: int = 0) -> TypeSet:
        return TypeSet(
            frozenset(types), classify_entity(types, config.type_classes), count, triple_count
        )

    kb = [build_type_set(*row) for row in count_type_sets(store)]
    sides: dict[tuple[str, str], list[TypeSet]] = defaultdict(list)
    for row in store.fetch_records(read_sql("train/signature_sides")):
        sides[row["relation"], row["side"]].append(
            build_type_set(row["types"], row["n_entities"], row["n_triples"])
        )
    given = {row["relation"]: row for row in store.fetch_records("FROM relations")}
    kb_counts, adapted = _count_types(kb), []
    for signature in signatures:
        key, changes, shares = signature["relation"], {}, []
        for side in ("head_types", "tail_types"):
            listed = [build_type_set([name], 0) for name in given[key][f"given_{side}"]]
            types, classes = _prune_side(sides[key, side], listed, kb_counts)
            changes[side], side_shares = _widen_side(types, classes, kb, config)
            shares.append(side_shares)
        adapted.append(signature | changes | {"new_type_shares": shares})
    return adapted


def count_type_sets(store: Store) -> list[tuple[list[str], int]]:
    return store.query("SELECT types, count(*) FROM kb_entities GROUP BY ALL").fetchall()


def _count_types(type_sets: Iterable[TypeSet]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for type_set in type_sets:
        counts.update(dict.fromkeys(type_set.types, type_set.entity_count))
    return counts


def _prune_side(
    observed: list[TypeSet], listed: list[TypeSet], kb_counts: Counter[str]
) -> tuple[set[str], set[str]]:
    """Return the side's types and entity classes. `listed` are those that relations.csv gives."""
    total = sum(type_set.entity_count for type_set in observed)
    min_count = MIN_SIDE_SHARE * total * (total >= MIN_PRUNED_COUNT)
    class_counts: Counter[str | None] = Counter()
    for type_set in observed:
        class_counts[type_set.entity_class] += type_set.triple_count
    min_triples = MIN_SIDE_SHARE * class_counts.total() * (class_counts.total() >= MIN_PRUNED_COUNT)
    frequent = [member for member in observed if class_counts[member.entity_class] >= min_triples]
    classes = {member.entity_class for member in frequent + listed if member.entity_class}
    types = {
        name
        for name, count in _count_types(frequent).items()
        if count >= min(min_count, max(MIN_TYPE_SHARE * kb_counts[name], 1))
        and classify_type_name(name) in {None, *classes}
    }
    return types.union(*(member.types for member in listed)), classes


def _widen_side(
    types: set[str], classes: set[str], kb: list[TypeSet], config: LinkerConfig
) -> tuple[list[str], dict[str, float]]:
    widened, shares = set(types), {}
    for entity_class in sorted(classes & config.new_entity_types.keys()):
        members = [type_set for type_set in kb if type_set.entity_class == entity_class]
        admitted = sum(type_set.entity_count for type_set in members if type_set.types & types)
        share = (admitted + 1) / (sum(type_set.entity_count for type_set in members) + 1)
        new_type = config.new_entity_types[entity_class]
        if is_open := share >= OPEN_CLASS_SHARE or new_type in types:
            for type_set in members:
                if not type_set.types & types:
                    widened |= {
                        name
                        for name in type_set.types
                        if classify_entity([name], config.type_classes) == entity_class
                    }
        else:
            shares[new_type] = round(max(share, MIN_CLASS_SHARE), 2)
        widened.add(new_type)
        if entity_class == LOCATION and (is_open or any(map(is_country_type, types))):
            widened.add(COUNTRY_TYPE)
    for entity_class, confused in ((ORGANIZATION, OTHER), (OTHER, ORGANIZATION)):
        new_type = config.new_entity_types[confused]
        # A type of the KB's own would admit its entities too, whose types are certain.
        is_generic = new_type == GENERIC_TYPES[confused]
        if is_generic and entity_class in classes and confused not in classes:
            widened.add(new_type)
            shares[new_type] = CONFUSED_CLASS_SHARE
    return sorted(widened), shares
