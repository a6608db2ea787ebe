"""The active identity decisions, as a map from a linker id and a content id to an entity."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from factmill.curation.anchoring.contents import get_content_key, track_contents
from factmill.curation.anchoring.decided_entities import (
    TARGET_ROLE,
    Successor,
    trace_decided_entities,
)
from factmill.curation.entity_index import EntityIndex, find_by_name, find_namesakes, split_name
from factmill.curation.judgements import Judgements
from factmill.formats.reviews import Anchor, Decision
from factmill.ids import is_provisional
from factmill.sql.session import Session

DECISION_NOUNS = {"accept": "acceptance", "reject": "rejection"}


class Split(NamedTuple):
    """A split in one text. `names` are the spellings of its mentions there."""

    entity_id: str
    new_id: str
    names: list[str]


class LinkRow(NamedTuple):
    """A row of `identity_decisions`. `name` and `type` describe a `new_id` that the KB lacks."""

    entity_id: str
    content_id: str | None
    new_id: str | None
    name: str | None
    type: str | None
    names: list[str]


def resolve_chain(start_id: str, next_ids: Mapping[str, str | None]) -> list[str | None]:
    """Follow `next_ids` from `start_id`. A rejection ends in None, and a cycle at its least id."""
    chain = [start_id]
    while (next_id := next_ids.get(chain[-1], chain[-1])) not in chain:
        if next_id is None:
            return [*chain, None]
        chain.append(next_id)
    return [*chain, min(chain[chain.index(next_id) :])]


class DecisionMap:
    """A decision whose target entity is not in the KB is inactive until that entity returns."""

    def __init__(self, store: Session, judgements: Judgements) -> None:
        self._lines = {decision: line for line, decision in judgements.decisions}
        self._active = judgements.list_active_decisions()
        self._splits = [decision for decision in self._active if decision.decision == "split"]
        self._namesake_splits = [split for split in self._splits if not split.new_name]
        # The entities that share their name with another, by a split.
        self.divided_ids = {
            key for split in self._namesake_splits for key in (split.entity_id, split.new_id)
        }
        self._read_targets(store)
        self.merges: dict[str, str | None] = {
            decision.entity_id: self._targets.get(decision.new_id)
            for decision in self._active
            if decision.decision != "split"
            and (decision.decision == "reject" or decision.new_id in self._targets)
        }
        self._follow_successors(store, judgements)
        self._locate_splits(store, judgements)
        self._assign_namesakes(store)

    def get_last_id(self, found_id: str, content_id: str | None) -> str:
        """Return the decided id of `found_id` in a text, or its last id before a rejection."""
        return [key for key in self._get_chain(found_id, content_id) if key][-1]

    def are_related(self, one_id: str, other_id: str) -> bool:
        """Whether decisions, active or undone, connect the two ids."""
        return other_id in self._components.get(one_id, ())

    def is_unconfirmed(self, new_entity_id: str, kb_id: str) -> bool:
        """Whether `kb_id` has the name of a split entity, and no decision assigns it to a part."""
        source_id = self.unconfirmed.get(kb_id)
        return source_id in self._get_chain(new_entity_id, None)[:-1] if source_id else False

    def list_link_rows(self) -> Iterator[LinkRow]:
        """A row for one text takes precedence over the row for all, whose `content_id` is None."""
        decided_ids = {*self.merges, *self._pinned_ids}
        defaults = {key: self._get_chain(key, None)[-1] for key in decided_ids}
        for key, final_id in defaults.items():
            if final_id != key:
                yield self._make_row(key, None, final_id, [])
        for content_id, splits in self._splits_by_content.items():
            names: dict[str, list[str]] = {}
            for split in splits:
                names.setdefault(split.entity_id, split.names)
            for key in decided_ids | names.keys():
                if (final_id := self._get_chain(key, content_id)[-1]) != defaults.get(key, key):
                    yield self._make_row(key, content_id, final_id, names.get(key, []))

    def list_problems(self, store: Session) -> Iterator[tuple[int, str]]:
        """Yield the line number and the problem of each active decision that needs review."""
        for decision in self._active:
            if decision.decision not in ("merge", "split") or not decision.new_name:
                continue
            if decision.new_id not in self._targets:
                problem = f'matches nothing: no entity has the id "{decision.new_id}"'
                yield self._describe_problem(decision, problem)
            elif self._get_final_id(self._targets[decision.new_id]) is None:
                problem = f"leads to {decision.new_name}, which is rejected. Undo one of the two"
                yield self._describe_problem(decision, problem)
        for decision, cause in self._stale_decisions:
            yield self._describe_problem(decision, f"needs review: {cause}, or undo this decision")
        for kb_id, source_id in self.unconfirmed.items():
            splits = [split for split in self._namesake_splits if split.entity_id == source_id]
            part_ids = " or ".join([source_id, *(split.new_id for split in splits)])
            yield self._describe_problem(
                splits[0],
                f"needs review: {kb_id} has entered the KB with that name. Say which one it "
                f"is, by merging {part_ids} into it",
            )
        query = "SELECT min(doc_id) FROM documents WHERE content_id IN $ids::VARCHAR[]"
        for split, doc_id, candidates in self._orphaned_splits:
            is_resplit = any(key in self._splits_by_content for key in candidates)
            if not is_resplit and (edit_id := store.fetch_value(query, ids=candidates)):
                yield self._describe_problem(
                    split,
                    f"needs review: the text of {doc_id} is gone, and {edit_id} may be an edit of "
                    "it. If so, split that document off",
                )

    def _describe_problem(self, decision: Decision, problem: str) -> tuple[int, str]:
        name = decision.name or decision.entity_id
        noun = DECISION_NOUNS.get(decision.decision, decision.decision)
        return self._lines[decision], f"the {noun} of {name} {problem}"

    def _make_row(
        self, entity_id: str, content_id: str | None, new_id: str | None, names: list[str]
    ) -> LinkRow:
        name_and_type = self.names.get(new_id or ""), self._types.get(new_id or "") or None
        return LinkRow(entity_id, content_id, new_id, *name_and_type, names)

    def _get_final_id(self, entity_id: str) -> str | None:
        return resolve_chain(entity_id, self.merges)[-1]

    def _get_chain(self, found_id: str, content_id: str | None) -> list[str | None]:
        chain = resolve_chain(self._pinned_ids.get(found_id, found_id), self.merges)
        for split in self._splits_by_content.get(content_id or "", ()):
            if split.entity_id in chain:
                chain = resolve_chain(split.new_id, self.merges)
        return chain

    def _read_targets(self, store: Session) -> None:
        """Resolve the current id of each decision's target entity."""
        named_targets = [
            _build_name_query(decision, decision.new_id, decision.new_name)
            for decision in self._active
            if is_provisional(decision.new_id) and decision.new_name
            if decision.new_id not in self.divided_ids
        ]
        kb_id_by_new_id = find_by_name(store, named_targets)
        ids = {key for line in self._lines for key in (line.entity_id, line.new_id) if key}
        self._entities = EntityIndex(store, ids | set(kb_id_by_new_id.values()))
        self._targets = {
            key: target
            for key in ids
            if (target := self._entities.redirect_id(kb_id_by_new_id.get(key, key)))
            and (self._entities.is_in_kb(target) or is_provisional(target))
        }
        self.names: dict[str, str] = {}
        self._types: dict[str, str] = {}
        self._components: dict[str, set[str]] = {}
        for decision in self._lines:
            if decision.new_id:
                pair = {decision.entity_id, decision.new_id}
                self._connect_ids(pair | {self._targets.get(key, key) for key in pair})
            entity_type = "" if decision.new_name else decision.new_type
            for key, name, types in [
                (decision.entity_id, decision.name, entity_type),
                (decision.new_id, decision.new_name or decision.name, decision.new_type),
            ]:
                if is_provisional(key) and name:
                    self.names.setdefault(key, name)
                    self._types[key] = self._types.get(key) or types.partition("|")[0]

    def _connect_ids(self, ids: set[str]) -> None:
        component = ids.union(*(self._components.get(key, ()) for key in ids))
        self._components |= dict.fromkeys(component, component)

    def _follow_successors(self, store: Session, judgements: Judgements) -> None:
        """Merge into a decided entity each new id that the linker gives to its mentions."""
        successors, undetected = trace_decided_entities(
            store, judgements.layout, self._active, self.are_related
        )
        self._stale_decisions = [
            (entity.decision, f"{entity.name} is no longer found. Give it as an alias")
            for entity in undetected
            if entity.decision.decision == "merge" and entity.entity_id == entity.decision.entity_id
        ]
        positions = {decision: position for position, decision in enumerate(self._active)}
        last_positions = {decision.entity_id: positions[decision] for decision in self._active}
        final_ids: dict[str, set[str | None]] = defaultdict(set)
        unresolved = []
        for successor in successors:
            entity, found_id = successor.entity, successor.found_id
            final_id = self._get_final_id(entity.entity_id)
            is_redecided = last_positions.get(found_id, -1) > positions[entity.decision]
            if not is_redecided and self._get_final_id(found_id) != final_id:
                final_ids[found_id].add(final_id)
                unresolved.append(successor)
        new_merges = {}
        for successor in unresolved:
            entity, found_id, name, _ = successor
            if len(final_ids[found_id]) == 1 and self._can_follow(successor, successors):
                new_merges[found_id] = entity.entity_id
            else:
                label = f"{name} ({found_id})" if name else found_id
                cause = f"mentions of {entity.name} now name {label}. Decide on that entity"
                self._stale_decisions.append((entity.decision, cause))
        self.merges |= new_merges
        for pair in new_merges.items():
            self._connect_ids(set(pair))

    def _can_follow(self, successor: Successor, successors: list[Successor]) -> bool:
        """Whether `successor` is an undecided new entity with no other entity's mentions.

        A rejection judges the span too: "The Remains" does not apply to "The Remains of the Day".
        """
        entity, found_id = successor.entity, successor.found_id
        owner_ids = {other.entity.entity_id for other in successors if other.found_id == found_id}
        names = [entity.name, *(anchor.text for anchor in entity.anchors)]
        is_rejected = self.merges.get(entity.entity_id, "") is None
        return (
            is_provisional(found_id)
            and found_id not in self.merges.keys() | self.divided_ids
            and all(
                key in owner_ids or self.are_related(key, entity.entity_id)
                for key in successor.former_ids
            )
            and (not is_rejected or split_name(successor.name) in map(split_name, names))
        )

    def _locate_splits(self, store: Session, judgements: Judgements) -> None:
        anchors = {
            split: [anchor for anchor in split.anchors if anchor.role != TARGET_ROLE]
            or [Anchor(doc_id, text=split.name) for doc_id in split.doc_ids]
            for split in self._splits
        }
        keyed = ((split.decided_at, anchor) for split in anchors for anchor in anchors[split])
        versions = track_contents(store, judgements.layout, keyed)
        self._splits_by_content: dict[str, list[Split]] = defaultdict(list)
        self._orphaned_splits: list[tuple[Decision, str, list[str]]] = []
        for split in self._splits:
            names: dict[str, list[str]] = defaultdict(list)
            for anchor in anchors[split]:
                key = get_content_key(split.decided_at, anchor.doc_id, anchor.content_id)
                if version := versions.get(key):
                    if version.candidates and version.content_id not in names:
                        self._orphaned_splits.append((split, version.doc_id, version.candidates))
                    names[version.content_id].append(anchor.text)
            if new_id := self._targets.get(split.new_id):
                entity_id = self._entities.redirect_id(split.entity_id)
                for content_id, texts in names.items():
                    self._splits_by_content[content_id].append(Split(entity_id, new_id, texts))

    def _assign_namesakes(self, store: Session) -> None:
        """The linker gives every mention of a split entity to a KB entity that gains its name.

        If that KB entity is a part that was split off, the other mentions are pinned to the source.
        If no decision assigns it to a part, it is unconfirmed.
        """
        part_ids = {split.new_id for split in self._namesake_splits}
        excluded_ids = part_ids | self.merges.keys()
        sources = {
            source_id: _build_name_query(split, source_id, split.name)
            for split in reversed(self._namesake_splits)
            if is_provisional(source_id := split.entity_id) and source_id not in excluded_ids
        }
        self._pinned_ids: dict[str, str] = {}
        self.unconfirmed: dict[str, str] = {}
        for source_id, kb_ids in find_namesakes(store, list(sources.values())).items():
            related_ids = (key for key in part_ids if self.are_related(key, source_id))
            final_ids = {self._get_final_id(key) or source_id for key in related_ids}
            has_new_part = any(is_provisional(key) for key in final_ids - {source_id})
            for kb_id in kb_ids:
                if kb_id in final_ids:
                    self._pinned_ids[kb_id] = source_id
                elif has_new_part:
                    self.unconfirmed[kb_id] = source_id


def _build_name_query(decision: Decision, key: str, name: str) -> dict[str, object]:
    """Return an item for `find_namesakes`."""
    return {"id": key, "name": name, "type": decision.new_type, "namesakes": decision.namesakes}
