"""Choosing the teacher's questions in rounds, each by a lexical model of the answers so far."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from factmill.models.extractor.inputs import Passage
from factmill.verification.agreement import Statement
from factmill.verification.candidates import CandidateTable
from factmill.verification.config import VerificationConfig
from factmill.verification.lexical import LexicalModel, compute_sigmoid, fit_lexical_model
from factmill.verification.premises import PassageText
from factmill.verification.scoring import Relation, Verifier, apply_weights, build_ranker

CANDIDATES_PER_PASSAGE = 80  # In one round, only a passage's best are considered.
# Each question that a round gives a relation lowers its next one's priority by this many logits
# for each doubling, so that rare relations are explored too.
DIVERSITY = 0.35


class TrainingPassage(NamedTuple):
    """The two have the same mentions."""

    for_reader: Passage
    for_verifier: PassageText


class Answer(NamedTuple):
    head: int  # Indexes in `Passage.entities`.
    tail: int
    relation: int
    logit: float  # That the passage states the triple, by the teacher and the position ranking.
    is_labelled: bool


class _Choice(NamedTuple):
    logit: float
    passage: int
    row: int  # In the passage's `CandidateTable`.
    answer: Answer  # With no logit yet.


class ActiveLearner:
    def __init__(
        self,
        verifier: Verifier,
        config: VerificationConfig,
        relations: list[Relation],
        passages: Sequence[TrainingPassage],
    ) -> None:
        self.verifier, self.config, self.relations = verifier, config, relations
        self.passages = passages
        ranker = build_ranker(config, relations)
        self.tables = [ranker.list_candidates(text)._replace(features={}) for _, text in passages]
        self.model = LexicalModel([{} for _ in relations])
        self.is_open = [True] * len(relations)  # Whether each may be asked about.
        self.answered: dict[tuple[int, int], _Choice] = {}  # By passage and triple.

    @property
    def question_count(self) -> int:
        return len(self.answered)

    def ask_best_candidates(self, count: int) -> None:
        if count <= 0 or not any(self.is_open):
            return
        ranks: Counter[int] = Counter()
        priorities = []
        for choice in sorted(self._list_choices(CANDIDATES_PER_PASSAGE), reverse=True):
            ranks[choice.answer.relation] += 1
            priority = choice.logit - DIVERSITY * np.log2(ranks[choice.answer.relation])
            priorities.append((priority, choice))
        self._ask_questions([choice for _, choice in sorted(priorities, reverse=True)[:count]])

    def ask_labelled_candidates(self, count: int) -> None:
        labelled = (choice for choice in self._list_choices(None) if choice.answer.is_labelled)
        self._ask_questions(sorted(labelled, reverse=True)[:count])

    def list_answers(self) -> list[list[Answer]]:
        """For each passage."""
        answers: list[list[Answer]] = [[] for _ in self.passages]
        for choice in self.answered.values():
            answers[choice.passage].append(choice.answer)
        return answers

    def iterate_statements(self) -> Iterator[Statement]:
        """Yield the candidates of two KB entities, scored by their answers or the lexical model."""
        unasked = self._list_choices(CANDIDATES_PER_PASSAGE)
        logits = [choice.logit for choice in unasked]
        logits += [choice.answer.logit for choice in self.answered.values()]
        choices = [*unasked, *self.answered.values()]
        for choice, probability in zip(choices, compute_sigmoid(logits), strict=True):
            entities, answer = self.passages[choice.passage].for_reader.entities, choice.answer
            head, tail = entities[answer.head], entities[answer.tail]
            if not (head.is_new or tail.is_new):
                yield Statement(
                    answer.relation, (head.id, tail.id), probability, answer.is_labelled
                )

    def get_lexical_weights(self) -> dict[str, dict[str, float]]:
        pairs = zip(self.relations, self.model.weights, strict=True)
        return {relation.relation: dict(weights) for relation, weights in pairs if weights}

    def _list_choices(self, limit: int | None) -> list[_Choice]:
        """Return each passage's best unasked triples whose pairs are for training and have no
        verdict."""
        choices = []
        for index, ((passage, _), table) in enumerate(zip(self.passages, self.tables, strict=True)):
            examples = {example[:2]: example for example in passage.examples}
            ranked = table.select_best(self.model.compute_logits(table))
            columns = (column[:limit].tolist() for column in ranked)
            for head, tail, relation, logit, row in zip(*columns, strict=True):
                pair = passage.mentions[head].entity, passage.mentions[tail].entity
                example = examples.get(pair)
                is_new = (index, int(table.triple[row])) not in self.answered
                is_askable = is_new and self.is_open[relation]
                if is_askable and example and relation not in example.verified:
                    answer = Answer(*pair, relation, 0.0, relation in example.labels)
                    choices.append(_Choice(logit, index, row, answer))
        return choices

    def _ask_questions(self, choices: list[_Choice]) -> None:
        questions = [
            self.passages[index].for_verifier.build_question(
                self.relations[answer.relation].template or "",
                self.tables[index].head_mention[row],
                self.tables[index].tail_mention[row],
            )
            for _, index, row, answer in choices
        ]
        features = {
            "position": np.array([self._get_table(c).position_logit[c.row] for c in choices]),
            "verifier": np.array(self.verifier(questions)),
        }
        logits = apply_weights(self.config.weights["teacher"], features).tolist()
        for choice, logit in zip(choices, logits, strict=True):
            key = choice.passage, int(self._get_table(choice).triple[choice.row])
            self.answered[key] = choice._replace(answer=choice.answer._replace(logit=logit))
        self._fit_model()

    def _fit_model(self) -> None:
        rows = [(self._get_table(choice), choice.row) for choice in self.answered.values()]
        self.model = fit_lexical_model(
            [table.sparse_features[table.pair[row]] for table, row in rows],
            [int(table.relation[row]) for table, row in rows],
            np.array([table.position_logit[row] for table, row in rows]),
            compute_sigmoid([choice.answer.logit for choice in self.answered.values()]),
            len(self.relations),
        )

    def _get_table(self, choice: _Choice) -> CandidateTable:
        return self.tables[choice.passage]
