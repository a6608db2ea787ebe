"""Adapting the entity linker to the KB and the corpus, with no labelling."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping
from math import log
from typing import Any, NamedTuple

from factmill.errors import InputError
from factmill.execution.job import Job
from factmill.linking.profiles import Profile
from factmill.linking.recognised.entity_classes import (
    CLASS_BY_LABEL,
    GENERIC_TYPES,
    classify_entity,
    classify_type_name,
)
from factmill.linking.recognised.recogniser import Recogniser, uses_default_recogniser
from factmill.scoring.signatures import count_type_sets
from factmill.settings.presets import RECOGNISER
from factmill.sql.session import read_sql
from factmill.sql.store import Store
from factmill.storage.discovery import MAX_NAME_SHIFT, LinkerConfig, build_link_weights
from factmill.tasks.link.kb_view import KbView
from factmill.tasks.link.mentions import LinkScope, MentionFinder
from factmill.values import KINDS

logger = logging.getLogger(__name__)


SAMPLE_CHARACTERS = 150_000
MIN_TYPE_SAMPLE, MIN_CLASS_SHARE = 3, 0.6  # For a type to take its recognised entities' class.
DOMINANT_TYPE_SHARE = 0.9  # A type of this share of a class's entities is its new ones' too.
# The default weights were fitted with a KB of this size, which lists this share of the names.
REFERENCE_ENTITY_COUNT, REFERENCE_LISTED_SHARE = 78_000, 0.22
DENSE_LISTED_SHARE = 0.6  # A KB that lists this share of the names can teach a tagger any type.


class LearnedLinker(NamedTuple):
    recogniser: str  # Empty if the model is to use none.
    config: LinkerConfig
    needs_tagger: bool


def learn_linker(job: Job, store: Store) -> LearnedLinker:
    without_recogniser = LearnedLinker("", LinkerConfig(), needs_tagger=True)
    sides = store.fetch_records(read_sql("train/signature_sides"))
    side_types = [row["types"] for row in sides if not set(row["types"]) & set(KINDS)]
    if not (name := _choose_recogniser(job, side_types)):
        return without_recogniser
    try:
        recogniser = Recogniser(job, name)
    except InputError as error:
        if job.settings.linking.ner:
            raise
        logger.warning("%s New names are learned from the KB alone.", error)
        return without_recogniser
    type_classes, listed_share = _compare_with_kb(job, store, recogniser)
    has_class = [bool(classify_entity(types, type_classes)) for types in side_types if types]
    if has_class and not any(has_class) and not job.settings.linking.ner:
        return without_recogniser
    needs_tagger = listed_share >= DENSE_LISTED_SHARE or _has_common_noun_side(sides)
    config = LinkerConfig(
        build_link_weights(_compute_name_shift(store.count_rows("kb_entities"), listed_share)),
        type_classes=type_classes,
        new_entity_types=_choose_new_entity_types(store, type_classes),
        links_common_nouns=needs_tagger,
    )
    return LearnedLinker(name, config, needs_tagger)


def _choose_recogniser(job: Job, side_types: list[list[str]]) -> str:
    linking = job.settings.linking
    if linking.ner:
        return linking.ner_model
    has_only_common_nouns = side_types and all(
        Profile.from_types(types, []).has_common_name for types in side_types
    )
    return RECOGNISER if uses_default_recogniser(job) and not has_only_common_nouns else ""


def _compare_with_kb(
    job: Job, store: Store, recogniser: Recogniser
) -> tuple[dict[str, str], float]:
    """Return the class of each type whose name gives none, by how the recogniser labels matches of
    its entities, and the share of the distinct recognised names that the KB lists."""
    rows = store.fetch_records(read_sql("train/tagger_texts"), max_characters=SAMPLE_CHARACTERS)
    texts = [row["text"] for row in rows if row["given"] is None]
    kb = KbView(job.settings, store.lookup)
    matches = MentionFinder(job, LinkScope(), kb).link_names(texts, [None] * len(texts))
    labels: dict[str, Counter[str]] = defaultdict(Counter)  # By entity. Unrecognised is "".
    is_listed: dict[str, bool] = {}
    for text, spans, (text_matches, _) in zip(
        texts, recogniser.find_spans(texts), matches, strict=True
    ):
        label_by_span = {(s.start, s.end): CLASS_BY_LABEL.get(s.label, s.label) for s in spans}
        matched = {(match.start, match.end) for match in text_matches}
        is_listed |= {text[start:end]: (start, end) in matched for start, end in label_by_span}
        for match in text_matches:
            if match.entity_id:
                labels[match.entity_id][label_by_span.get((match.start, match.end), "")] += 1
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for entity_id, counts in sorted(labels.items()):
        for type_name in kb.get_types(entity_id):
            votes[type_name][counts.most_common(1)[0][0]] += 1
    type_classes = {
        type_name: label
        for type_name, counts in sorted(votes.items())
        for label, count in counts.most_common(1)
        if label and not classify_type_name(type_name)
        if count >= max(MIN_TYPE_SAMPLE, MIN_CLASS_SHARE * counts.total())
    }
    return type_classes, (sum(is_listed.values()) + 1) / (len(is_listed) + 2)


def _compute_name_shift(entity_count: int, listed_share: float) -> float:
    """By Bayes' rule, a matching name is likelier the KB's entity if the KB lists more of the
    corpus's names, and if it has fewer names to match by accident."""
    odds_ratio = listed_share / (1 - listed_share) / REFERENCE_LISTED_SHARE
    odds_ratio *= (1 - REFERENCE_LISTED_SHARE) * REFERENCE_ENTITY_COUNT / max(entity_count, 1)
    return round(min(max(log(odds_ratio), -1), MAX_NAME_SHIFT), 2)


def _choose_new_entity_types(store: Store, type_classes: Mapping[str, str]) -> dict[str, str]:
    type_counts: dict[str, Counter[str]] = defaultdict(Counter)
    entity_counts: Counter[str] = Counter()
    for types, count in count_type_sets(store):
        if entity_class := classify_entity(types, type_classes):
            entity_counts[entity_class] += count
            type_counts[entity_class].update(dict.fromkeys(types, count))
    dominant = {
        entity_class: type_name
        for entity_class, counts in type_counts.items()
        for type_name, count in sorted(counts.items(), reverse=True)
        if count >= DOMINANT_TYPE_SHARE * entity_counts[entity_class]
    }
    return dict(sorted((GENERIC_TYPES | dominant).items()))


def _has_common_noun_side(sides: list[dict[str, Any]]) -> bool:
    """Whether some relation mostly takes entities such as drugs, which a recogniser cannot see."""
    balance: Counter[tuple[str, str]] = Counter()
    for row in sides:
        is_common = Profile.from_types(row["types"], []).has_common_name or row["is_lower_case"]
        is_value = set(row["types"]) & set(KINDS)
        sign = 1 if is_common and not is_value else -1
        balance[row["relation"], row["side"]] += sign * row["n_entities"]
    return any(count > 0 for count in balance.values())
