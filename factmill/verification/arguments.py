"""Selectional preferences: how much an entity resembles the KB's heads or tails of a relation.

An entailment model accepts "X worked for the Labour Party". The KB shows that parties are the tails
of another relation, by their types and by the words of their names.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import log

from factmill.linking.recognised.entity_classes import PERSON, classify_entity

MIN_FEATURE_COUNT = 10  # Entities of a class that have the feature.
FEATURE_SMOOTHING, CLASS_SMOOTHING = 20, 5  # In entities.
CLASS_SHARE, UNSEEN = "<class>", "<unseen>"

type ClassWeights = dict[str, dict[str, float]]  # By entity class and feature.


@dataclass(frozen=True)
class ArgumentModel:
    """A relation with no triples has no preference."""

    features: dict[str, list[str]] = field(default_factory=dict)  # The common ones, by class.
    weights: dict[str, list[ClassWeights]] = field(default_factory=dict)  # Of head and tail.


def list_entity_features(
    name: str, types: Sequence[str], *, is_new: bool = False
) -> tuple[str, set[str]]:
    """Return the entity's class, or "", and its types with the words of its name. A new entity's
    type only stands for its class: a new "organization" is as likely a club as any other."""
    entity_class = classify_entity(types, {}) or ""
    words = [] if entity_class == PERSON else re.findall(r"\w{3,}", name.lower())
    return entity_class, {f"type {type_name}" for type_name in types if not is_new} | set(words)


def compute_preference(weights: ClassWeights, entity_class: str, features: set[str]) -> float:
    """Return the log of the class's share of one side, plus the mean log lift of the `features`."""
    if not (class_weights := weights.get(entity_class)):
        return weights.get(UNSEEN, {}).get(CLASS_SHARE, 0.0)
    lifts = [class_weights.get(feature, class_weights[UNSEEN]) for feature in sorted(features)]
    return class_weights[CLASS_SHARE] + sum(lifts) / max(len(lifts), 1)


def fit_argument_model(
    entities: Iterable[tuple[str, list[str], list[str], list[str]]],
) -> ArgumentModel:
    """Each entity has a name, types, and the relations of which it is a head and a tail."""
    background: dict[str, Counter[str]] = defaultdict(Counter)
    sides: dict[tuple[str, int], dict[str, Counter[str]]] = defaultdict(
        lambda: defaultdict(Counter)
    )
    for name, types, *relations in entities:
        entity_class, features = list_entity_features(name, types)
        features.add(CLASS_SHARE)  # Counts the entities.
        background[entity_class].update(features)
        for side, names in enumerate(relations):
            for relation in names:
                sides[relation, side][entity_class].update(features)
    common = {
        entity_class: {name for name, n in counts.items() if n >= MIN_FEATURE_COUNT} - {CLASS_SHARE}
        for entity_class, counts in background.items()
    }
    weights: dict[str, list[ClassWeights]] = defaultdict(lambda: [{}, {}])
    for (relation, side), by_class in sorted(sides.items()):
        total = sum(counts[CLASS_SHARE] for counts in by_class.values()) + CLASS_SMOOTHING
        weights[relation][side][UNSEEN] = {CLASS_SHARE: round(log(CLASS_SMOOTHING / total), 2)}
        for key, counts in sorted(by_class.items()):
            size, all_counts = counts[CLASS_SHARE], background[key]
            ratios = {
                name: (
                    counts[name] * all_counts[CLASS_SHARE] / all_counts[name] + FEATURE_SMOOTHING
                )
                / (size + FEATURE_SMOOTHING)
                for name in sorted(counts.keys() & common[key])
            }
            ratios[UNSEEN] = FEATURE_SMOOTHING / (size + FEATURE_SMOOTHING)
            ratios[CLASS_SHARE] = (size + CLASS_SMOOTHING) / total
            weights[relation][side][key] = {name: round(log(r), 2) for name, r in ratios.items()}
    return ArgumentModel(
        {key: sorted(names) for key, names in sorted(common.items())}, dict(weights)
    )
