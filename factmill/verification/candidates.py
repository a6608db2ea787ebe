"""A passage's candidate triples, ranked by where the two entities are named and by cue words.

This ranking chooses what the teacher labels, and proposes where the reader has had few labels.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from factmill.ids import is_provisional
from factmill.models.extractor.inputs import encode_multi_hot
from factmill.verification.cues import CueIndex
from factmill.verification.premises import PassageText
from factmill.verification.sparse_features import SparseFeatureLister

WORD = re.compile(r"[^\W\d_]+")
CUE_HALF_DISTANCE = 4  # A cue counts half at this many words from a mention.
PREFERENCE_RANGE = (-5.0, 3.0)


type Array = NDArray[np.float64]
type Indexes = NDArray[np.int64]


class RankedCandidates(NamedTuple):
    """One row per triple, best first, with its best pair of mentions."""

    head_mention: Indexes
    tail_mention: Indexes
    relation: Indexes
    logit: Array
    row: Indexes  # In the `CandidateTable`.


class CandidateTable(NamedTuple):
    """One row per ordered pair of mentions and relation that fits it."""

    head_mention: Indexes
    tail_mention: Indexes
    relation: Indexes
    triple: Indexes  # The rows of one pair of entities and one relation have the same number.
    position_logit: Array
    features: dict[str, Array]
    pair: Indexes  # In `sparse_features`.
    sparse_features: list[list[str]]

    def select_best(self, logits: Array) -> RankedCandidates:
        order = np.argsort(-logits.round(6), kind="stable")
        rows = order[np.sort(np.unique(self.triple[order], return_index=True)[1])]
        heads, tails, relations = (column[rows] for column in self[:3])
        return RankedCandidates(heads, tails, relations, logits[rows], rows)


class CandidateRanker:
    def __init__(
        self,
        cues: CueIndex,
        new_type_shares: Sequence[Sequence[Mapping[str, float]]],
        get_preferences: Callable[[str, tuple[str, ...], bool], Array],
        weights: Mapping[str, float],
    ) -> None:
        """`get_preferences` maps a name, its types and whether it is new to [2, relations]."""
        self.cues, self.get_preferences, self.weights = cues, get_preferences, weights
        # By a new entity's type, [head and tail, relations]: the log of the chance that it fits.
        self.type_fits: dict[str, Array] = defaultdict(lambda: np.zeros((2, cues.relation_count)))
        for relation, sides in enumerate(new_type_shares):
            for side, shares in enumerate(sides):
                for type_name, share in shares.items():
                    self.type_fits[type_name][side, relation] = np.log(share)

    def list_candidates(self, passage: PassageText) -> CandidateTable:
        heads, tails, pair_features = _describe_mention_pairs(passage)
        entities = [passage.entities[mention.entity_id] for mention in passage.mentions]
        head_fits, tail_fits = (
            encode_multi_hot([entity[side] for entity in entities], self.cues.relation_count)
            for side in ("head_relations", "tail_relations")
        )
        pair, relation = np.nonzero(head_fits[heads] & tail_fits[tails] & self.cues.has_template)
        head, tail = heads[pair], tails[pair]
        features = {name: values[pair] for name, values in pair_features.items()}
        fits = np.array([self.type_fits["|".join(entity["types"])] for entity in entities])
        features["type_fit"] = fits[head, 0, relation] + fits[tail, 1, relation]
        by_mention = np.array(
            [
                self.get_preferences(e["name"], tuple(e["types"]), is_provisional(e["id"]))
                for e in entities
            ]
        )
        preferences = by_mention[head, 0, relation] + by_mention[tail, 1, relation]
        features["preference"] = preferences.clip(*PREFERENCE_RANGE)
        near_cues = self._measure_cues(passage)
        head_cue, tail_cue = near_cues[head, relation], near_cues[tail, relation]
        later_cue = np.where(head > tail, head_cue, tail_cue)
        is_apart = features["other_sentence"] > 0
        features["nearer_cue"] = np.where(is_apart, later_cue, np.maximum(head_cue, tail_cue))
        features["farther_cue"] = np.where(is_apart, 0, np.minimum(head_cue, tail_cue))
        features["layout_cue"] = self._measure_layout_cues(passage, head, tail, relation, features)
        logits = sum(self.weights.get(name, 0) * values for name, values in features.items())
        logits = np.asarray(logits) + self.weights["bias"]
        indexes = passage.entity_indexes
        entity_pair = indexes[head] * len(indexes) + indexes[tail]
        triple = entity_pair * self.cues.relation_count + relation
        used, pair = np.unique(pair, return_inverse=True)
        lister = SparseFeatureLister(passage)
        sparse = list(
            map(lister.list_features, heads[used].tolist(), tails[used].tolist(), strict=True)
        )
        return CandidateTable(head, tail, relation, triple, logits, features, pair, sparse)

    def _measure_cues(self, passage: PassageText) -> Array:
        """[mentions, relations]: the strongest cue in the mention's sentence, by its distance."""
        words = list(WORD.finditer(passage.text))
        starts = [word.start() for word in words]
        strengths = self.cues.measure_words([word[0] for word in words])
        # Names and the separators of a list add no distance, so a cue reaches each of its items.
        steps = np.array([word[0] != "and" for word in words] + [True], dtype=np.float64)
        for mention in passage.mentions:
            steps[bisect_left(starts, mention.start) : bisect_left(starts, mention.end)] = 0
        positions = steps.cumsum()
        cues = np.zeros((len(passage.mentions), self.cues.relation_count))
        for index, mention in enumerate(passage.mentions):
            first, stop, word_index = (
                bisect_left(starts, offset)
                for offset in (mention.sentence_start, mention.sentence_end, mention.start)
            )
            distances = np.abs(positions[first:stop] - positions[word_index])
            decay = CUE_HALF_DISTANCE / (CUE_HALF_DISTANCE + distances)
            cues[index] = (strengths[first:stop] * decay[:, None]).max(0, initial=0)
        return cues

    def _measure_layout_cues(
        self,
        passage: PassageText,
        heads: Indexes,
        tails: Indexes,
        relations: Indexes,
        features: dict[str, Array],
    ) -> Array:
        """A table's cue is in its header, which the layout premise repeats."""
        cues = np.zeros(len(heads))
        for row in np.flatnonzero(features["related_by_layout"]):
            ends = passage.mentions[heads[row]], passage.mentions[tails[row]]
            words = WORD.findall(passage.build_layout_premise(*ends) or "")
            cues[row] = self.cues.measure_words(words)[:, relations[row]].max(initial=0)
        return cues


def _describe_mention_pairs(passage: PassageText) -> tuple[Indexes, Indexes, dict[str, Array]]:
    """Return the ordered mention pairs that may state a fact, with their relation-free features."""
    mentions = passage.mentions
    is_demonym = list(map(passage.is_demonym, mentions))
    topic = is_demonym.index(False) if False in is_demonym else 0
    subjects: dict[int, int] = {}  # Each sentence's first mention that is not a demonym.
    for index, mention in enumerate(mentions):
        if not is_demonym[index]:
            subjects.setdefault(mention.sentence, index)
    present = {(mention.entity_id, mention.sentence) for mention in mentions}
    group = passage.list_numbers
    # As the country does in "born in Lima, Peru".
    follows_comma = [False, *(passage.text[a.end : b.start] == ", " for a, b in pairwise(mentions))]
    rows, pairs = [], []
    for first, second in combinations(range(len(mentions)), 2):
        one, other = mentions[first], mentions[second]
        if one.entity_id == other.entity_id:
            continue
        layout_premise = passage.build_layout_premise(one, other)
        is_apart = one.sentence != other.sentence and not layout_premise
        is_previous_subject = first == subjects.get(other.sentence - 1)
        is_antecedent = first == topic or is_previous_subject
        if layout_premise == "" or (
            is_apart and (not is_antecedent or (one.entity_id, other.sentence) in present)
        ):
            continue
        is_near = not is_apart and not layout_premise
        gap = max(other.start - one.end, 0)
        shared = {
            "other_sentence": is_apart,
            "previous_subject": is_apart and is_previous_subject,
            "related_by_layout": bool(layout_premise),
            "distance": np.log1p(gap / 10) * is_near,
            "mentions_between": np.log1p(max(group[second] - group[first] - 1, 0)) * is_near,
            "coordinated": group[first] == group[second],
            "first_is_subject": is_near and first == subjects.get(one.sentence),
            "has_topic": mentions[topic].entity_id in (one.entity_id, other.entity_id),
        }
        for head, tail in ((first, second), (second, first)):
            pairs.append((head, tail))
            directed = {
                "head_is_first": head == first,
                "head_is_demonym": is_demonym[head],
                "tail_after_comma": follows_comma[tail] and tail - 1 != head,
                "tail_modifies_head": is_near and head == tail + 1 and gap < 40,
            }
            rows.append([*shared.values(), *directed.values()])
    heads, tails = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
    columns = np.array(rows, dtype=np.float64).reshape(-1, len(PAIR_FEATURES)).T
    return heads, tails, dict(zip(PAIR_FEATURES, columns, strict=True))


PAIR_FEATURES = [
    *["other_sentence", "previous_subject", "related_by_layout", "distance"],
    *["mentions_between", "coordinated", "first_is_subject", "has_topic", "head_is_first"],
    *["head_is_demonym", "tail_after_comma", "tail_modifies_head"],
]
