"""The teacher labels real passages for the reader, and filters the KB's labels."""

import logging
import random
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import replace

import numpy as np

from factmill.models.extractor.inputs import Example, Passage
from factmill.progress import create_progress_bar
from factmill.verification.active_learning import ActiveLearner, Answer, TrainingPassage
from factmill.verification.agreement import Argument, estimate_agreement
from factmill.verification.config import VerificationConfig
from factmill.verification.generality import measure_generality
from factmill.verification.lexical import compute_sigmoid
from factmill.verification.scoring import Relation, Verifier

logger = logging.getLogger(__name__)

# Questions in one training: where the KB's labels are of little use, and where they are consistent.
QUESTION_BUDGET, CONSISTENT_KB_BUDGET = 7000, 2000
MAX_PASSAGES = 700  # That the teacher reads.
MAX_QUESTIONS_PER_PASSAGE = 16  # On average, which bounds the budget of a small corpus.
ROUND_COUNT = 5
PROBE_QUESTION_COUNT = 400
CONFIDENT_PROBABILITY = 0.5
# A KB that holds this share of the teacher's confident statements is consistent with the corpus.
CONSISTENT_SHARE = 0.2
LABEL_LOGIT = 2.5  # What it adds to a candidate's odds that the KB has the triple.
KB_COMPLETENESS = 0.7  # Of a consistent KB, for a relation with many labels.
HALF_COMPLETE_LABEL_COUNT = 3
# The reader has half the weight with this many labels. It needs fewer if other relations have many.
HALF_WEIGHT_LABEL_COUNT, TRANSFER_LABEL_COUNT = 100, 2500


def count_labels(passages: Sequence[Passage]) -> Counter[int]:
    """Return the number of distinct labelled triples of each relation."""
    triples = {
        (passage.entities[example.head].id, label, passage.entities[example.tail].id)
        for passage in passages
        for example in passage.examples
        for label in example.labels
    }
    return Counter(label for _, label, _ in triples)


def compute_reader_weights(
    label_counts: Counter[int], relations: Sequence[str]
) -> dict[str, float]:
    transfer = TRANSFER_LABEL_COUNT / (TRANSFER_LABEL_COUNT + label_counts.total())
    counts = (label_counts[index] for index in range(len(relations)))
    weights = (round(n / (n + HALF_WEIGHT_LABEL_COUNT * transfer), 3) for n in counts)
    return dict(zip(relations, weights, strict=True))


class Teacher:
    def __init__(
        self, verifier: Verifier, config: VerificationConfig, relations: list[Relation], seed: int
    ) -> None:
        self.verifier, self.config, self.relations, self.seed = verifier, config, relations, seed

    def label_passages(
        self,
        passages: Sequence[TrainingPassage],
        reader_weights: dict[str, float],
        kb_arguments: Container[Argument] = (),
    ) -> tuple[list[Passage], VerificationConfig]:
        """Return the passages to train on, and the configuration with what the labels showed.
        `reader_weights` apply if the KB is consistent with the corpus."""
        chosen = random.Random(self.seed).sample(passages, len(passages))
        chosen = sorted(chosen, key=lambda item: not _has_verdict(item.for_reader))[:MAX_PASSAGES]
        learner = ActiveLearner(self.verifier, self.config, self.relations, chosen)
        learner.ask_best_candidates(PROBE_QUESTION_COUNT)
        is_consistent = _is_kb_consistent(learner.list_answers())
        config = replace(self.config, is_kb_consistent=is_consistent)
        if is_consistent:
            config = replace(config, reader_weights=reader_weights)
            learner.is_open = [config.get_label_weight(r.relation) < 1 for r in self.relations]
        else:
            learner.ask_labelled_candidates(QUESTION_BUDGET // ROUND_COUNT)
        budget = CONSISTENT_KB_BUDGET if is_consistent else QUESTION_BUDGET
        budget = min(budget, MAX_QUESTIONS_PER_PASSAGE * len(chosen)) - learner.question_count
        with create_progress_bar("Asking the teacher", ROUND_COUNT, "rounds") as bar:
            for _ in range(ROUND_COUNT):
                learner.ask_best_candidates(max(budget, 0) // ROUND_COUNT)
                bar.update()
        templates = {r.relation: r.template for r in self.relations if r.template}
        taught = [key for key in templates if config.get_label_weight(key) < 1]
        generality = measure_generality(templates, taught, self.verifier)
        config = replace(
            config, lexical_weights=learner.get_lexical_weights(), generality=generality
        )
        answers = {
            item.for_reader.id: group
            for item, group in zip(chosen, learner.list_answers(), strict=True)
        }
        if not is_consistent:
            statements, keys = learner.iterate_statements(), [r.relation for r in self.relations]
            agreement = estimate_agreement(statements, kb_arguments, len(keys))
            config = replace(config, agreement=dict(zip(keys, agreement, strict=True)))
            return [_replace_labels(p, answers[p.id], agreement) for p, _ in chosen], config
        label_counts = count_labels([item.for_reader for item in passages])
        return [
            _add_soft_labels(passage, answers.get(passage.id, []), label_counts)
            for passage, _ in passages
        ], config


def _is_kb_consistent(answers: list[list[Answer]]) -> bool:
    """A KB that was made elsewhere holds little of what the documents state, and most of its
    aligned triples are accidents of co-occurrence."""
    confident = [
        a for group in answers for a in group if compute_sigmoid(a.logit) > CONFIDENT_PROBABILITY
    ]
    labelled_count = sum(answer.is_labelled for answer in confident)
    logger.info(
        "The KB holds %d of %d statements that the teacher found in a sample.",
        *(labelled_count, len(confident)),
    )
    # With no confident statement, the smoothed share is 0.5.
    return (labelled_count + 0.5) / (len(confident) + 1) >= CONSISTENT_SHARE


def _has_verdict(passage: Passage) -> bool:
    return any(example.verified for example in passage.examples)


def _replace_labels(passage: Passage, answers: list[Answer], agreement: list[float]) -> Passage:
    """Keep only the hard labels that come from verdicts."""
    examples = [
        example._replace(labels=[label for label in example.labels if label in example.verified])
        for example in passage.examples
    ]
    logits = [a.logit + agreement[a.relation] + LABEL_LOGIT * a.is_labelled for a in answers]
    return replace(passage, examples=_attach_soft_labels(examples, answers, logits))


def _add_soft_labels(
    passage: Passage, answers: list[Answer], label_counts: Counter[int]
) -> Passage:
    """A pair with a new entity stays only if the teacher or a person has judged it."""

    def is_listed(pair: Answer | Example) -> bool:
        return not (passage.entities[pair.head].is_new or passage.entities[pair.tail].is_new)

    def discount_logit(answer: Answer) -> float:
        """Condition the logit on the triple's absence from the KB."""
        count = label_counts[answer.relation] * is_listed(answer)
        completeness = KB_COMPLETENESS * count / (count + HALF_COMPLETE_LABEL_COUNT)
        return answer.logit + float(np.log1p(-completeness))

    answers = [answer for answer in answers if not answer.is_labelled]
    examples = _attach_soft_labels(passage.examples, answers, list(map(discount_logit, answers)))
    return replace(
        passage, examples=[e for e in examples if is_listed(e) or e.soft_labels or e.verified]
    )


def _attach_soft_labels(
    examples: list[Example], answers: list[Answer], logits: list[float]
) -> list[Example]:
    by_pair: dict[tuple[int, int], dict[int, float]] = {}
    for answer, logit in zip(answers, logits, strict=True):
        by_pair.setdefault((answer.head, answer.tail), {})[answer.relation] = float(
            compute_sigmoid(logit)
        )
    return [example._replace(soft_labels=by_pair.get(example[:2])) for example in examples]
