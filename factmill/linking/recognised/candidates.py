"""The KB entities that a cluster of mentions may stand for, with the features of each."""

import re
from collections.abc import Callable, Collection, Mapping
from math import log, log1p
from typing import NamedTuple

from factmill.linking.profiles import Profile
from factmill.linking.recognised.clusters import Cluster
from factmill.linking.recognised.derived_names import shorten_person_name
from factmill.linking.recognised.entity_classes import (
    OTHER,
    PERSON,
    classify_entity,
    count_classes,
)
from factmill.linking.recognised.lexicon import Lexicon, build_name_key
from factmill.linking.recognised.spans import NICKNAME
from factmill.linking.recognised.traits import YEAR

MAX_CANDIDATES = 30  # A name of more entities than this keeps the best connected.
LABEL_ERROR_RATE = 0.03
# Works are named after people and places, so the recogniser mislabels them more often.
OTHER_LABEL_ERROR_RATE = 0.1
CAPITALISED_WORD = re.compile(r"\b[A-Z][^\W\d]{2,}")
NAME_SOURCES = {"name", "plural", "variant", "similar", "abbreviation"}


class Candidate(NamedTuple):
    entity_id: str
    derivation: str  # How the name leads to it: a `source` of the matcher, or as in `derive_names`.


def list_lookup_keys(cluster: Cluster, lexicon: Lexicon) -> list[str]:
    """Return the keys under which `derive_names` may have indexed the cluster's entity."""
    if cluster.country:
        return [build_name_key(cluster.country.names[0])]
    forms = [cluster.name] if cluster.class_probabilities else []
    if cluster.entity_class == PERSON:
        forms += filter(None, [shorten_person_name(cluster.name, lexicon)])
        if nickname := NICKNAME.search(cluster.name):
            forms.append(f"{nickname[1]} {cluster.name.split()[-1]}")
    return list(dict.fromkeys(map(build_name_key, forms)))


def generate_candidates(
    cluster: Cluster,
    derived: Collection[Candidate],
    get_profile: Callable[[str], Profile],
) -> list[Candidate]:
    """`derived` has the entities that are indexed under the cluster's lookup keys."""
    derivations: dict[str, str] = {}
    for match in (span.match for span in cluster.spans):
        if match and not match.name and match.source in NAME_SOURCES:
            for entity_id in match.candidates or [match.entity_id or ""]:
                derivations.setdefault(entity_id, match.source)
    for entity_id, derivation in derived:
        if derivation == "country" and cluster.country:
            derivations[entity_id] = "country"
        elif _is_derivable(cluster, derivation, get_profile(entity_id).name):
            derivations.setdefault(entity_id, derivation)
    ranked = sorted(derivations, key=lambda key: (-bucket_degree(get_profile(key)), key))
    return [Candidate(key, derivations[key]) for key in ranked[:MAX_CANDIDATES]]


def _is_derivable(cluster: Cluster, derivation: str, kb_name: str) -> bool:
    if cluster.country or derivation == "country":
        return False
    if derivation == "acronym":
        return cluster.name.isupper()
    if derivation == "full_name":
        # Middle names may be added or left out, but not differ.
        initials = {word[0] for name in (cluster.name, kb_name) for word in name.split()[1:-1][:1]}
        return len(initials) < 2
    return True


def bucket_degree(profile: Profile) -> int:
    return bucket_count(len(profile.neighbours))


def bucket_count(count: int) -> int:
    """A logarithm in whole steps, so that most new triples change no link.

    >>> [bucket_count(count) for count in (0, 1, 3, 4, 16)]
    [0, 1, 1, 2, 3]
    """
    return (count.bit_length() + 1) // 2


class DocumentContext(NamedTuple):
    entity_ids: frozenset[str]  # The candidates of all its clusters.
    words: frozenset[str]  # Its capitalised words, and the names of the countries that it mentions.
    years: frozenset[str]


class FeatureExtractor:
    def __init__(self, learned_classes: Mapping[str, str], lexicon: Lexicon) -> None:
        self.learned_classes, self.lexicon = learned_classes, lexicon

    def extract_features(
        self, cluster: Cluster, candidate: Candidate, profile: Profile, context: DocumentContext
    ) -> dict[str, float]:
        """docs/linking.md describes each."""
        is_single_word = " " not in cluster.name
        described = self._list_names(profile.description) - set(cluster.name.split())
        region = self._list_names(cluster.region)
        # A description seldom names a town's country beside its region.
        is_subnational = (
            region and build_name_key(cluster.region) not in self.lexicon.country_by_name
        )
        is_work = classify_entity(profile.types, self.learned_classes) == OTHER
        years = re.findall(YEAR, profile.description) * is_work
        is_connected = not profile.neighbours.isdisjoint(context.entity_ids)
        is_usual_name = build_name_key(profile.name) in self.lexicon.country_by_name
        return {
            candidate.derivation: 1,
            "is_state": bool(cluster.country) and "sovereign" in profile.type_tokens,
            "class_mismatch": -log(self._compute_class_agreement(cluster, profile)),
            "single_word": is_single_word and not cluster.country,
            "single_word_person": is_single_word and profile.is_person,
            "unrecognised": not cluster.class_probabilities,
            "degree": bucket_degree(profile),
            "type_count": log1p(max(len(profile.types) - 1, 0)),
            "neighbour_in_document": is_connected,
            "description_agrees": bool(described & context.words),
            "official_name": candidate.derivation == "country" and not is_usual_name,
            "region_agrees": bool(region & described),
            "region_differs": bool(is_subnational and described) and not region & described,
            "year_differs": bool(years) and context.years.isdisjoint(years),
            "lower_case_article": is_work and cluster.name.startswith("the "),
            "longer_name": profile.is_person and cluster.name.count(" ") > profile.name.count(" "),
        }

    def build_context(self, text: str, entity_ids: Collection[str]) -> DocumentContext:
        years = frozenset(re.findall(YEAR, text))
        return DocumentContext(frozenset(entity_ids), self._list_names(text), years)

    def _list_names(self, text: str) -> frozenset[str]:
        return frozenset(map(self._normalise_word, set(CAPITALISED_WORD.findall(text))))

    def _normalise_word(self, word: str) -> str:
        key, lexicon = word.lower(), self.lexicon
        country = lexicon.country_by_demonym.get(key) or lexicon.country_by_name.get(key)
        return country.names[0].split()[-1] if country else word

    def _compute_class_agreement(self, cluster: Cluster, profile: Profile) -> float:
        """The probability that the recogniser's class is one of the entity's."""
        classes = count_classes(profile.types, self.learned_classes)
        if not cluster.class_probabilities:
            return 1.0
        if not classes:
            return 0.5 if profile.types else 1.0
        error_rate = OTHER_LABEL_ERROR_RATE if OTHER in classes else LABEL_ERROR_RATE
        agreement = sum(cluster.class_probabilities.get(key, 0) for key in classes)
        return error_rate + (1 - error_rate) * min(agreement, 1)
