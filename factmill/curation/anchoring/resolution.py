"""Resolving a verdict's current entities from the mentions that it is anchored to."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from factmill.curation.anchoring.contents import Version, get_content_key, track_contents
from factmill.curation.anchoring.mentions import locate_mentions
from factmill.curation.anchoring.state import open_anchor_state
from factmill.curation.decision_map import DecisionMap
from factmill.curation.entity_index import EntityIndex
from factmill.curation.judgements import Judgements
from factmill.formats.reviews import Anchor, Review
from factmill.ids import is_new_entity, is_provisional
from factmill.sql.session import Session
from factmill.values import is_value


class Target(NamedTuple):
    """The current entity of an anchor or an argument. With a `problem`, its verdict is skipped."""

    entity_id: str
    name: str = ""
    type: str = ""
    problem: str | None = None


def resolve_verdicts(store: Session, judgements: Judgements, decisions: DecisionMap) -> None:
    """Fill `verdict_targets` and `verdict_excerpts`, after linking and `follow_identities`."""
    reviews = judgements.get_keyed_reviews()
    versions = track_contents(store, judgements.layout, _list_anchors(reviews))
    with open_anchor_state(judgements.layout, "links") as anchor_state:
        resolver = _Resolver(store, reviews, decisions, versions, anchor_state)
        targets = [resolver.resolve_review(key, review) for key, review in reviews.items()]
    excerpts = [
        excerpt._asdict() | {"key": key, "rank": rank, "content_id": content_id}
        for key, review in reviews.items()
        for rank, excerpt in enumerate(review.excerpts, start=1)
        if (version := versions.get(get_content_key(key, excerpt.doc_id, excerpt.content_id)))
        and (content_id := excerpt.content_id or version.content_id)
    ]
    store.run("anchors/store_targets", targets=json.dumps(targets), excerpts=json.dumps(excerpts))


def _list_anchors(reviews: dict[str, Review]) -> Iterator[tuple[str, Anchor]]:
    for key, review in reviews.items():
        yield from ((key, anchor) for anchor in review.anchors)
        yield from ((key, Anchor(*excerpt[:2])) for excerpt in review.excerpts)


class _Resolver:
    """`anchor_state` has each anchor's last link, the fallback once its mention is gone."""

    def __init__(
        self,
        store: Session,
        reviews: dict[str, Review],
        decisions: DecisionMap,
        versions: dict[str, Version],
        anchor_state: dict[str, Any],
    ) -> None:
        self.decisions, self.anchor_state = decisions, anchor_state
        anchors = {
            f"{key}:{index}": (key, anchor)
            for key, review in reviews.items()
            for index, anchor in enumerate(review.anchors)
        }
        self.content_ids, mentions = locate_mentions(store, versions, anchors)
        self.links: dict[str, Target] = {}
        for key, (entity_id, found_id, name, entity_type) in mentions.items():
            entity_id = entity_id or decisions.get_last_id(found_id, self.content_ids[key])
            self.links[key] = Target(entity_id, name, entity_type)
            anchor_state[key] = [found_id, name, entity_type]
        ids = {entity_id for review in reviews.values() for entity_id in review[:3:2]}
        self.entities = EntityIndex(store, ids | {entry[0] for entry in anchor_state.values()})
        query = "SELECT old_id, new_id FROM id_map WHERE source = 'mentions' AND new_id IS NOT NULL"
        self.id_moves: dict[str, str] = dict(store.query(query).fetchall())

    def resolve_review(self, key: str, review: Review) -> dict[str, Any]:
        """Return a row of `verdict_targets`."""
        row: dict[str, Any] = {"key": key, "problem": None}
        arguments = {
            "head": Target(review.head_id, review.head_name, review.head_type),
            "tail": Target(review.tail_id, review.tail_name, review.tail_type),
        }
        for role, original in arguments.items():
            anchors = {
                f"{key}:{index}": anchor
                for index, anchor in enumerate(review.anchors)
                if anchor.role == role
            }
            target = self._resolve_argument(original, anchors)
            row |= dict(zip((f"{role}_id", f"{role}_name", f"{role}_type"), target, strict=False))
            row["problem"] = row["problem"] or target.problem
        reference_fields = ("replaces", "coexists", "corrected_to")
        return row | {name: getattr(review, name) for name in reference_fields}

    def _resolve_argument(self, original: Target, anchors: dict[str, Anchor]) -> Target:
        if is_value(original.entity_id):
            return original
        original = original._replace(entity_id=self.entities.redirect_id(original.entity_id))
        is_in_kb = self.entities.is_in_kb(original.entity_id)
        if not (is_in_kb or is_new_entity(original.entity_id)):
            return original  # reviews/log lists it as matching nothing.
        default_id = original.entity_id if is_in_kb else self._follow_id(original.entity_id, None)
        links = {key: self.links[key] for key in anchors if key in self.links} or {
            key: self._load_stored_link(key, original, anchor) for key, anchor in anchors.items()
        }
        linked_ids = {link.entity_id for link in links.values()}
        label = " and ".join(sorted(linked_ids))
        # A decision always moves a verdict. The linker moves it only if the KB lacks its entity.
        is_pinned = is_in_kb and not any(
            self.decisions.are_related(key, original.entity_id) for key in linked_ids - {default_id}
        )
        if is_pinned and self._has_lost_names(original.entity_id, anchors, links):
            return original._replace(problem=f"its evidence now names {label}, not {default_id}")
        if is_pinned or not links:
            return self._describe_target(original, Target(default_id))
        if len(linked_ids) > 1:
            problem = f"its evidence is now divided between {label}"
            return original._replace(entity_id=default_id, problem=problem)
        return self._describe_target(original, next(iter(links.values())))

    def _describe_target(self, original: Target, link: Target) -> Target:
        if link.entity_id == original.entity_id:
            return original
        if self.decisions.is_unconfirmed(original.entity_id, link.entity_id):
            problem = f"{link.entity_id} may be a namesake that was split off"
            return original._replace(problem=problem)
        name = self.decisions.names.get(link.entity_id) or link.name or original.name
        return Target(link.entity_id, name, link.type or original.type)

    def _load_stored_link(self, key: str, original: Target, anchor: Anchor) -> Target:
        """Return the last link of `anchor`, unless it is to a KB entity that lost the name."""
        found_id, name, entity_type = self.anchor_state.get(key, (original.entity_id, "", ""))
        found_id = self.entities.redirect_id(found_id)
        if not is_provisional(found_id) and not any(
            text and self.entities.has_name(found_id, text) for text in (original.name, anchor.text)
        ):
            found_id, name, entity_type = original.entity_id, "", ""
        return Target(self._follow_id(found_id, self.content_ids.get(key)), name, entity_type)

    def _follow_id(self, entity_id: str, content_id: str | None) -> str:
        decided_id = self.decisions.get_last_id(entity_id, content_id)
        return self.id_moves.get(decided_id, decided_id)

    def _has_lost_names(
        self, entity_id: str, anchors: dict[str, Anchor], links: dict[str, Target]
    ) -> bool:
        """Whether every mention names another entity, by a name that `entity_id` does not have."""
        return bool(links) and all(
            link.entity_id != entity_id and not self.entities.has_name(entity_id, anchors[key].text)
            for key, link in links.items()
        )
