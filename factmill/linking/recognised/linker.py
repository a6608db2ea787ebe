"""The entity linker: one scorer chooses among a cluster's candidates, or NIL for a new entity."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from factmill.linking.discovery.new_entities import build_provisional_id
from factmill.linking.discovery.similar import Embed
from factmill.linking.linker import LinkedSpan
from factmill.linking.names import Matcher
from factmill.linking.recognised.candidates import (
    Candidate,
    DocumentContext,
    FeatureExtractor,
    generate_candidates,
    list_lookup_keys,
)
from factmill.linking.recognised.clusters import Cluster, build_clusters
from factmill.linking.recognised.entity_classes import (
    COUNTRY_TYPE,
    GENERIC_TYPES,
    LOCATION,
    PERSON,
    classify_entity,
)
from factmill.linking.recognised.lexicon import load_lexicon
from factmill.linking.recognised.spans import NICKNAME, NameSpan, SpanMerger
from factmill.storage.discovery import LinkerConfig

CONTEXT_CHARACTERS = 100  # On each side of a cluster's first mention.
# With a candidate this many logits ahead of all others and of NIL, the context is not encoded.
DECISIVE_MARGIN = 2.5
USUAL_DEFINITION_SIMILARITY = 0.5  # Of an entity's definition in a text and its description.
SOURCES = dict.fromkeys(
    ["acronym", "short_form", "short_place", "club_word", "full_name", "country"], "derived"
)


class DerivedNameIndex(Protocol):
    def __call__(self, keys: Collection[str]) -> Mapping[str, list[Candidate]]: ...


class ScoredCluster(NamedTuple):
    cluster: Cluster
    candidates: list[Candidate]
    features: list[dict[str, float]]


@dataclass
class EntityLinker:
    """`on_choice` receives each cluster's candidates, and those of the whole document."""

    config: LinkerConfig
    matcher: Matcher
    find_derived_names: DerivedNameIndex
    embed: Embed | None
    on_choice: Callable[[list[str], frozenset[str]], None]

    def __post_init__(self) -> None:
        vocabulary = self.matcher.vocabulary
        self.lexicon = load_lexicon(vocabulary.language)
        self.merger = SpanMerger(self.lexicon, vocabulary)
        self.extractor = FeatureExtractor(self.config.type_classes, self.lexicon)
        self._embed_text = lru_cache(20_000)(self._compute_unit_vector)

    def link(
        self, text: str, recognised: Iterable[NameSpan], matches: list[LinkedSpan]
    ) -> list[LinkedSpan]:
        """`matches` are what the name matcher and the tagger found in `text`."""
        scored, common_nouns = self.score_clusters(text, recognised, matches)
        linked = [mention for item in scored for mention in self._resolve_cluster(item)]
        return sorted(
            linked + common_nouns + self.merger.dropped, key=lambda mention: mention.start
        )

    def score_clusters(
        self, text: str, recognised: Iterable[NameSpan], matches: list[LinkedSpan]
    ) -> tuple[list[ScoredCluster], list[LinkedSpan]]:
        """Return the clusters of proper names, and the matches of common nouns."""
        names, common_nouns = [], []
        for span in self.merger.merge_spans(text, recognised, matches):
            if not (span.match and self._is_common_noun(text, span.match)):
                names.append(span)
            elif self.config.links_common_nouns:
                common_nouns.append(span.match)
            else:
                self.merger.drop_span(span, "a common noun, which no relation takes")
        clusters = build_clusters(text, names, self.lexicon, common_nouns)
        candidates = self._generate_candidates(clusters)
        entity_ids = {candidate.entity_id for group in candidates for candidate in group}
        context = self.extractor.build_context(text, entity_ids)
        items = zip(clusters, candidates, strict=True)
        return [self._score_cluster(text, *item, context) for item in items], common_nouns

    def _is_common_noun(self, text: str, match: LinkedSpan) -> bool:
        if match.name:  # From the tagger.
            return classify_entity([match.type or ""], self.config.type_classes) is None
        profile = self.matcher.profile(match.entity_id or min(match.candidates or [""]))
        is_lower_case = text[match.start : match.end].islower() and not text.islower()
        return profile.has_common_name or (is_lower_case and not profile.is_person)

    def _generate_candidates(self, clusters: list[Cluster]) -> list[list[Candidate]]:
        keys = [list_lookup_keys(cluster, self.lexicon) for cluster in clusters]
        derived = self.find_derived_names({key for group in keys for key in group})
        generated = []
        for cluster, cluster_keys in zip(clusters, keys, strict=True):
            allowed = [
                candidate
                for key in cluster_keys
                for candidate in derived.get(key, [])
                if self.matcher.filter_blocked_aliases(
                    [(candidate.entity_id, cluster.name, "")], cluster.name
                )
            ]
            generated.append(generate_candidates(cluster, allowed, self.matcher.profile))
        return generated

    def _score_cluster(
        self, text: str, cluster: Cluster, candidates: list[Candidate], context: DocumentContext
    ) -> ScoredCluster:
        if not candidates:
            return ScoredCluster(cluster, [], [])
        self.on_choice(sorted(candidate.entity_id for candidate in candidates), context.entity_ids)
        profiles = [self.matcher.profile(candidate.entity_id) for candidate in candidates]
        features = [
            self.extractor.extract_features(cluster, candidate, profile, context)
            for candidate, profile in zip(candidates, profiles, strict=True)
        ]
        if self.embed and cluster.definition:
            definition = self._embed_text(cluster.definition.phrase)
            for row, profile in zip(features, profiles, strict=True):
                if profile.description:
                    similarity = float(definition @ self._embed_text(profile.description))
                    row["definition_similarity"] = similarity - USUAL_DEFINITION_SIMILARITY
        logits = self._compute_logits(features)
        has_description = any(profile.description for profile in profiles)
        if self.embed and has_description and np.diff(np.sort(logits)[-2:])[0] < DECISIVE_MARGIN:
            span = cluster.spans[0]
            before = text[max(span.start - CONTEXT_CHARACTERS, 0) : span.start]
            window = before + text[span.start : span.end + CONTEXT_CHARACTERS]
            for row, profile, logit in zip(features, profiles, logits, strict=False):
                if profile.description and logit > logits.max() - DECISIVE_MARGIN:
                    similarity = self._embed_text(window) @ self._embed_text(profile.description)
                    row["context_similarity"] = float(similarity) - self.config.usual_similarity
        return ScoredCluster(cluster, candidates, features)

    def _compute_unit_vector(self, text: str) -> NDArray[np.float32]:
        assert self.embed
        vector: NDArray[np.float32] = self.embed([text])[0]
        return vector / np.linalg.norm(vector)

    def _compute_logits(self, features: list[dict[str, float]]) -> NDArray[np.float64]:
        """The last logit is NIL's."""
        weights = self.config.weights
        sums = (sum(weights.get(name, 0) * value for name, value in f.items()) for f in features)
        return np.array([*(weights["bias"] + total for total in sums), 0.0])

    def _resolve_cluster(self, item: ScoredCluster) -> Iterator[LinkedSpan]:
        cluster, candidates, features = item
        odds = np.exp(self._compute_logits(features))
        best = int(odds.argmax())
        entity_ids = sorted(candidate.entity_id for candidate in candidates)
        if best < len(candidates):
            entity_id, derivation = candidates[best]
            source = "demonym" if cluster.is_demonym else SOURCES.get(derivation, derivation)
            confidence = round(float(odds[best] / odds.sum()), 2)
            template: LinkedSpan | None = LinkedSpan(0, 0, entity_id, source, confidence=confidence)
        else:
            template = self._describe_new_entity(cluster)
        if template is None:
            for span in cluster.spans:
                self.merger.drop_span(span, "matches a KB name, but is not recognised as one")
            return
        listed = entity_ids if len(entity_ids) > 1 else None
        for span in cluster.spans:
            yield template._replace(start=span.start, end=span.end, candidates=listed)
        for span, source in cluster.short_spans:
            yield template._replace(start=span.start, end=span.end, source=source)

    def _describe_new_entity(self, cluster: Cluster) -> LinkedSpan | None:
        recognised = [span for span in cluster.spans if span.class_probabilities]
        if not recognised:
            return next((s.match for s in cluster.spans if s.match and s.match.name), None)
        entity_class = LOCATION if cluster.country else cluster.entity_class or ""
        name = cluster.country.names[0] if cluster.country else cluster.name
        if entity_class == PERSON and (nickname := NICKNAME.search(name)):
            name = f"{nickname[1]} {name[nickname.end() :]}"
        new_type = self.config.new_entity_types.get(entity_class)
        if cluster.country and new_type == GENERIC_TYPES[LOCATION]:
            new_type = COUNTRY_TYPE
        return LinkedSpan(
            0,
            0,
            build_provisional_id(name, new_type or ""),
            "demonym" if cluster.is_demonym else "ner",
            label=new_type or recognised[0].label,
            name=name,
            type=new_type,
            confidence=max(span.confidence for span in recognised),
        )
