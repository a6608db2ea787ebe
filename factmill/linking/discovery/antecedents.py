"""The entities that a document has mentioned, and a log-linear ranker of them for he and she."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from factmill.linking.discovery.lexicon import LEXICON
from factmill.linking.discovery.syntax import Role
from factmill.linking.linker import LinkedSpan

SUBJECT_SALIENCE = 3.0  # A mention in any other role adds 1.
TOPIC_SALIENCE = 0.6  # Added for the topic, with no decay.
SALIENCE_DECAY = 0.5  # For each sentence.
MAX_DISTANCE, MAX_TOPIC_DISTANCE = 2000, 200  # In characters. Larger distances are clipped.
MIN_PROBABILITY = 0.6

type Features = dict[str, float]


class Occurrence(NamedTuple):
    """A name, a pronoun or a description."""

    start: int
    end: int
    sentence_index: int
    role: Role
    is_quoted: bool
    is_pronoun: bool = False
    precedes_who: bool = False
    follows_and: bool = False
    is_conjunct: bool = False  # As in "Ada and Bob".


@dataclass(eq=False)
class Antecedent:
    """An entity's discourse state. `mention` is its first, and has no id if it is not linked."""

    mention: LinkedSpan
    is_person: bool
    gender: str | None
    last: Occurrence
    first_name_gender: str | None = None  # Of a one-word name, which may be a surname.
    nouns: set[str] = field(default_factory=set)
    salience: float = 0.0  # At the sentence of `last`.
    mention_count: int = 0
    pronoun_count: int = 0
    is_topic: bool = False  # The document's first subject.
    # By sentence index, the offset of its last name in that sentence.
    name_offsets: dict[int, int] = field(default_factory=dict)
    is_named: bool = True
    is_only_embedded: bool = True
    last_subject_sentence: int | None = None  # The last sentence with it as the main subject.

    def get_salience(self, sentence_index: int) -> float:
        return self._decay_salience(sentence_index) + TOPIC_SALIENCE * self.is_topic

    def _decay_salience(self, sentence_index: int) -> float:
        return self.salience * SALIENCE_DECAY ** (sentence_index - self.last.sentence_index)

    def add_occurrence(self, occurrence: Occurrence) -> None:
        increment = SUBJECT_SALIENCE if occurrence.role is Role.SUBJECT else 1.0
        self.salience = self._decay_salience(occurrence.sentence_index) + increment
        self.last = occurrence
        self.mention_count += 1
        self.pronoun_count += occurrence.is_pronoun
        self.is_only_embedded &= occurrence.role is Role.EMBEDDED


class PersonRanker:
    def __init__(self, weights: Mapping[str, float] = LEXICON["ranker_weights"]) -> None:
        self.weights = weights

    def choose_antecedent(
        self, pronoun: Occurrence, gender: str, candidates: list[Antecedent]
    ) -> Antecedent | None:
        """`candidates` are ordered by recency, the latest first."""
        # The training data is mostly ambiguous pronouns, so it does not cover a sole candidate.
        if len(candidates) == 1 and (sole := candidates[0]).gender:
            is_recent = sole.last.sentence_index >= pronoun.sentence_index - 1
            if sole.is_topic or is_recent:
                return sole
        odds = [
            math.exp(sum(self.weights.get(name, 0.0) * value for name, value in features.items()))
            for features in compute_features(pronoun, gender, candidates)
        ]
        if not odds or max(odds) < MIN_PROBABILITY * (1 + sum(odds)):
            return None
        return candidates[odds.index(max(odds))]


def compute_features(
    pronoun: Occurrence, gender: str, candidates: list[Antecedent]
) -> list[Features]:
    rows = []
    has_nearer_subject = False
    for rank, candidate in enumerate(candidates):
        last = candidate.last
        distance = pronoun.sentence_index - last.sentence_index
        is_nearest_subject = last.role is Role.SUBJECT and not has_nearer_subject
        has_nearer_subject |= is_nearest_subject
        is_clause_subject = is_nearest_subject and distance == 0
        subject_sentence = candidate.last_subject_sentence
        is_named_later = candidate.name_offsets.get(pronoun.sentence_index, 0) > pronoun.start
        max_distance = MAX_TOPIC_DISTANCE if candidate.is_topic else MAX_DISTANCE
        character_distance = min(pronoun.start - last.end, max_distance)
        name_gender = None if candidate.gender else candidate.first_name_gender
        rows.append(
            {
                "bias": 1.0,
                "log_salience": math.log(candidate.get_salience(pronoun.sentence_index) + 0.05),
                "log_mention_count": math.log(min(candidate.mention_count, 20)),
                "log_character_distance": math.log(max(character_distance, 0) / 50 + 1),
                "is_nearest": rank == 0,
                "is_topic": candidate.is_topic,
                "is_unnamed": not candidate.is_named,
                "has_unknown_gender": candidate.gender is None,
                "first_name_agrees": name_gender == gender,
                "first_name_disagrees": name_gender not in (gender, None),
                "is_named_later": is_named_later,
                "precedes_who": last.precedes_who and distance == 0,
                "is_conjunct": last.is_conjunct,
                "is_coordinated_with_pronoun": pronoun.follows_and
                and pronoun.start - last.end <= len(" and ")
                and pronoun.role is Role.POSSESSOR,
                "has_pronoun": candidate.pronoun_count > 0,
                "last_is_pronoun": last.is_pronoun,
                f"last_is_{last.role.name.lower()}": 1.0,
                "is_only_embedded": candidate.is_only_embedded,
                "crosses_quotation": last.is_quoted != pronoun.is_quoted,
                "is_sentence_subject": subject_sentence == pronoun.sentence_index,
                "is_previous_subject": subject_sentence == pronoun.sentence_index - 1,
                f"same_sentence_for_{pronoun.role.name.lower()}": distance == 0,
                f"clause_subject_for_{pronoun.role.name.lower()}": is_clause_subject,
            }
        )
    return rows
