"""From the reader's logits to a passage's logits: propose, verify within a budget, and combine."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from factmill.models.extractor.inputs import MIN_LOGIT
from factmill.verification.arguments import compute_preference, list_entity_features
from factmill.verification.candidates import Array, CandidateRanker, Indexes
from factmill.verification.config import VerificationConfig
from factmill.verification.cues import CueIndex, list_cues
from factmill.verification.lexical import LexicalModel, compute_sigmoid
from factmill.verification.premises import PassageText, Question

type Verifier = Callable[[Sequence[Question]], list[float]]

ABSENT_LOGIT = MIN_LOGIT - 1  # Of a triple that the reader or the position ranking does not list.
# Below these proposal logits an answer seldom makes a likely fact. The lower one applies to a
# passage's first few candidates, since a rare wording is proposed weakly.
MIN_VERIFIED_LOGIT, MIN_LEADING_LOGIT, LEADING_CANDIDATE_COUNT = -3.0, -4.5, 4
# A candidate that the budget leaves unverified is scored as if the verifier had answered this.
UNVERIFIED_LOGIT = -2.0
MAX_ENTAILMENT_LOGIT = 5.0  # Higher answers of the verifier are no more often right.
# A reader with few labels rejects constructions that it has not seen. For a verified candidate, its
# logit counts as at most this far below the others' combined one.
MAX_READER_DEFICIT = 2.0
KEPT_FEATURES = ["related_by_layout", "preference", "tail_after_comma", "farther_cue"]
ENTITIES_PER_QUESTION = 2  # A passage's budget grows to one question for this many entities.
MAX_LAYOUT_QUESTIONS = 4  # For each entity, about the pairs that a table or a list relates.


class Relation(NamedTuple):
    """A relation as it is scored. A model's `config` may know it under another template, or not."""

    relation: str
    template: str | None
    names: list[str]
    is_trained: bool  # Whether the reader has an output for it.
    new_type_shares: Sequence[Mapping[str, float]] = ({}, {})  # As in `adapt_signatures`.
    is_symmetric: bool = False


class PassageScores(NamedTuple):
    """One row per triple. A model's logit is NaN where it was not used."""

    head_mention: Indexes
    tail_mention: Indexes
    relation: Indexes
    logit: Array
    reader_logit: Array
    verifier_logit: Array


def apply_weights(weights: Mapping[str, float], features: Mapping[str, Array]) -> Array:
    terms = (weight * features[name] for name, weight in weights.items() if name != "bias")
    return np.asarray(sum(terms) + weights["bias"])


def build_ranker(config: VerificationConfig, relations: Sequence[Relation]) -> CandidateRanker:
    cues = [
        config.related_cues.get(relation.relation, {})
        | list_cues(relation.template, relation.names)
        if relation.template and config.get_label_weight(relation.relation) < 1
        else None
        for relation in relations
    ]
    shares = [relation.new_type_shares for relation in relations]
    model = config.arguments
    common_features = {key: set(names) for key, names in model.features.items()}
    sides = [model.weights.get(relation.relation, [{}, {}]) for relation in relations]

    @lru_cache(50_000)
    def get_preferences(name: str, types: tuple[str, ...], is_new: bool) -> Array:
        entity_class, features = list_entity_features(name, types, is_new=is_new)
        features &= common_features.get(entity_class, set())
        rows = [
            [compute_preference(side, entity_class, features) for side in pair] for pair in sides
        ]
        return np.array(rows).T

    return CandidateRanker(CueIndex(cues), shares, get_preferences, config.weights["position"])


class PassageScorer:
    """A passage's scores are invariant to the other passages, so an update equals a rebuild."""

    def __init__(
        self,
        config: VerificationConfig,
        relations: Sequence[Relation],
        verifier: Verifier | None,
        budget: int,
    ) -> None:
        self.config, self.relations = config, relations
        self.verifier, self.budget = verifier, budget
        self.ranker = build_ranker(config, relations)
        self.lexical_model = LexicalModel(
            [config.lexical_weights.get(r.relation, {}) for r in relations]
        )
        weights = [config.get_label_weight(relation.relation) for relation in relations]
        self.reader_weights = np.where(self.ranker.cues.has_template, weights, 1.0)
        self.agreement = np.array([config.agreement.get(r.relation, 0) for r in relations])
        self.generality = np.array([config.generality.get(r.relation, 0) for r in relations])
        self.is_trained = np.array([relation.is_trained for relation in relations])
        self.is_symmetric = np.array([relation.is_symmetric for relation in relations])

    def score_passages(
        self, passages: Sequence[PassageText], reader_scores: Sequence[PassageScores]
    ) -> list[PassageScores]:
        """`reader_scores` has the reader's rows for each passage."""
        proposals = list(map(self.propose_triples, passages, reader_scores, strict=True))
        chosen = [self._choose_rows(*item) for item in zip(passages, proposals, strict=True)]
        questions = [
            passage.build_question(
                self.relations[scores.relation[row]].template or "",
                scores.head_mention[row],
                scores.tail_mention[row],
            )
            for passage, (scores, _), rows in zip(passages, proposals, chosen, strict=True)
            for row in rows
        ]
        answers = iter(self.verifier(questions) if self.verifier and questions else [])
        for (scores, _), rows in zip(proposals, chosen, strict=True):
            scores.verifier_logit[rows] = [next(answers) for _ in rows]
        return [
            self._combine_logits(passage, *item)
            for passage, item in zip(passages, proposals, strict=True)
        ]

    def propose_triples(
        self, passage: PassageText, reader_scores: PassageScores
    ) -> tuple[PassageScores, dict[str, Array]]:
        """Return the reader's triples and the position ranking's, with their features."""
        if not self.ranker.cues.has_template.any():
            return reader_scores, {}
        table = self.ranker.list_candidates(passage)
        ranked = table.select_best(self.lexical_model.compute_logits(table))
        order = np.argsort(-reader_scores.logit.round(3), kind="stable")
        reader_scores = PassageScores._make(column[order] for column in reader_scores)
        heads, tails, relations = (
            np.concatenate(pair) for pair in zip(ranked[:3], reader_scores[:3], strict=True)
        )
        entities = passage.entity_indexes
        keys = np.stack([entities[heads], entities[tails], relations], axis=1)
        # A symmetric triple is one candidate, asked in its best direction.
        is_symmetric = self.is_symmetric[relations]
        keys[is_symmetric, :2] = np.sort(keys[is_symmetric, :2], axis=1)
        _, rows, inverse = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        ranked_rows, read_rows = np.split(inverse, [len(ranked.logit)])
        position, reader = (np.full(len(rows), ABSENT_LOGIT) for _ in range(2))
        np.maximum.at(position, ranked_rows, ranked.logit)
        np.maximum.at(reader, read_rows, reader_scores.logit)
        is_ranked = rows < len(ranked.row)
        features: dict[str, Array] = {name: np.zeros(len(rows)) for name in KEPT_FEATURES}
        for name, values in features.items():
            values[is_ranked] = table.features[name][ranked.row[rows[is_ranked]]]
        # The reader sees no table headers, and has no output for a relation that was added later.
        is_read = self.is_trained[relations[rows]] & (features["related_by_layout"] == 0)
        features["position"], features["reader"] = position, np.where(is_read, reader, position)
        # Both are distilled from the teacher, so they may only lower a candidate's logit.
        features["student"] = np.maximum(features["reader"], position).clip(max=0)
        features["agreement"] = self.agreement[relations[rows]]
        features["generality"] = self.generality[relations[rows]]
        new_name_lengths = np.array(list(map(passage.count_new_name_words, passage.mentions)))
        features["new_head"] = np.sign(new_name_lengths[heads[rows]])
        features["one_word_new_head"] = (new_name_lengths[heads[rows]] == 1).astype(np.float64)
        pairs = _number_groups(*np.sort(keys[rows, :2], axis=1).T)
        features["relation_count"] = np.log(np.bincount(pairs)[pairs])
        combined = apply_weights(self.config.weights["proposal"], features)
        features["proposal"] = combined.clip(max=1)  # It cannot outweigh a verifier's rejection.
        logits = self._interpolate_logits(relations[rows], features["reader"], combined)
        reader_logits, unanswered = np.where(is_read, reader, np.nan), np.full(len(rows), np.nan)
        columns = (heads[rows], tails[rows], relations[rows], logits, reader_logits, unanswered)
        return PassageScores(*columns), features

    def _interpolate_logits(self, relations: Indexes, supervised: Array, fixed: Array) -> Array:
        """`supervised` counts by each relation's label weight, and `fixed` for the rest."""
        weights = self.reader_weights[relations]
        return np.asarray(weights * supervised + (1 - weights) * fixed)

    def _choose_rows(
        self, passage: PassageText, proposal: tuple[PassageScores, dict[str, Array]]
    ) -> Indexes:
        scores, features = proposal
        if not (self.verifier and features):
            return np.zeros(0, np.int64)
        order = np.argsort(-scores.logit.round(3), kind="stable")
        order = order[self.ranker.cues.has_template[scores.relation[order]]]
        is_layout, entity_count = features["related_by_layout"][order] > 0, len(passage.entities)
        budget = max(self.budget, entity_count // ENTITIES_PER_QUESTION)
        in_prose = order[~is_layout][:budget]
        is_leading = np.arange(len(in_prose)) < LEADING_CANDIDATE_COUNT
        min_logits = np.where(is_leading, MIN_LEADING_LOGIT, MIN_VERIFIED_LOGIT)
        in_prose = in_prose[scores.logit[in_prose] > min_logits]
        return np.concatenate([in_prose, order[is_layout][: MAX_LAYOUT_QUESTIONS * entity_count]])

    def _combine_logits(
        self, passage: PassageText, scores: PassageScores, features: dict[str, Array]
    ) -> PassageScores:
        if self.verifier and features:
            answers = np.nan_to_num(scores.verifier_logit, nan=UNVERIFIED_LOGIT)
            features = features | {"verifier": answers, "rival_tail": np.zeros(len(answers))}
            features["entailment"] = answers.clip(max=MAX_ENTAILMENT_LOGIT)
            features["rejection"] = np.fmin(scores.verifier_logit, 0)
            weights = self.config.weights
            probabilities = compute_sigmoid(apply_weights(weights["verified"], features))
            features["rival_tail"] = _find_rival_tails(passage, scores, probabilities)
            combined = self._interpolate_logits(
                scores.relation,
                apply_weights(weights["verified_with_labels"], features),
                apply_weights(weights["verified"], features),
            )
            floor = np.where(
                np.isnan(scores.verifier_logit), -np.inf, combined - MAX_READER_DEFICIT
            )
            reader = np.maximum(features["reader"], floor)
            scores = scores._replace(
                logit=self._interpolate_logits(scores.relation, reader, combined)
            )
        return PassageScores._make(column[scores.logit > MIN_LOGIT] for column in scores)


def _find_rival_tails(passage: PassageText, scores: PassageScores, probabilities: Array) -> Array:
    """Return for each row the highest of `probabilities` among the other tails of its head and
    relation. The items of one list are not rivals."""
    groups = _number_groups(scores.relation, passage.entity_indexes[scores.head_mention])
    lists = np.array(passage.list_numbers)[scores.tail_mention]
    order = np.argsort(-probabilities, kind="stable")
    best_rows = order[np.unique(groups[order], return_index=True)[1]][groups]
    is_in_best_list = lists == lists[best_rows]
    second = np.zeros(len(groups))
    np.maximum.at(second, groups, probabilities * ~is_in_best_list)
    return np.where(is_in_best_list, second[groups], probabilities[best_rows])


def _number_groups(*keys: Indexes) -> Indexes:
    """Rows with the same keys get the same number."""
    return np.unique(np.stack(keys, axis=1), axis=0, return_inverse=True)[1]
