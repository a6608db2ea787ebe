"""Choosing a template for a relation that has none, by aligned examples or by its types."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from factmill.models.extractor.inputs import Passage
from factmill.verification.active_learning import TrainingPassage
from factmill.verification.premises import Question
from factmill.verification.scoring import Verifier
from factmill.verification.templates import (
    PLACEHOLDERS,
    fill_template,
    list_templates,
    reverse_template,
)

QUESTION_BUDGET = 1200  # For all relations together.
MAX_TEMPLATES = 4
MIN_EXAMPLES, MAX_EXAMPLES = 3, 10
# The name's own template stands unless another is this much better, on a scale of -2 to 2.
MIN_GAIN = 0.25
MIN_TYPE_GAIN = 3.0  # In logits.


def choose_templates(
    relations: Sequence[dict[str, Any]],
    type_names: Sequence[tuple[str, str]],
    passages: Sequence[TrainingPassage],
    verifier: Verifier,
) -> dict[str, str]:
    """`relations` are rows of that table, in the order of the labels. `type_names` has each one's
    usual head type and tail type, or empty strings."""
    options = [
        [] if row["template"] else list_templates(row["name"], row["aliases"], row["description"])
        for row in relations
    ]
    open_count = max(sum(map(bool, options)), 1)
    example_count = QUESTION_BUDGET // open_count // (2 * MAX_TEMPLATES)
    example_count = min(max(example_count, MIN_EXAMPLES), MAX_EXAMPLES)
    examples = _find_examples(passages, example_count)
    chosen = {}
    for index, (row, templates) in enumerate(zip(relations, options, strict=True)):
        if not templates:
            continue
        if not row["is_symmetric"] and _is_reverse_better(
            templates[0], type_names[index], verifier
        ):
            templates[0] = reverse_template(templates[0])
        templates = [templates[0], reverse_template(templates[0]), *templates[1:]][:MAX_TEMPLATES]
        positives = examples.get(index, [])
        negatives = [group[0] for other, group in sorted(examples.items()) if other != index]
        scores = [0.0] * len(templates)
        if len(positives) >= MIN_EXAMPLES:
            scores = [
                _measure_support(template, positives, verifier)
                - _measure_support(template, negatives[: len(positives)], verifier)
                for template in templates
            ]
        scores[0] += MIN_GAIN
        chosen[row["relation"]] = templates[int(np.argmax(scores))]
    return chosen


type MentionPair = tuple[TrainingPassage, int, int]


def _is_reverse_better(template: str, types: tuple[str, str], verifier: Verifier) -> bool:
    """A role noun may name the head or the tail: "the director of {head}", "the ceo of {tail}"."""
    if not (template.startswith("The ") and all(types)) or types[0] == types[1]:
        return False
    hypotheses = [
        f"{name} is a {type_name}." for name, type_name in zip(PLACEHOLDERS, types, strict=True)
    ]
    premises = [fill_template(t, *PLACEHOLDERS) for t in (template, reverse_template(template))]
    logits = verifier([(premise, hypothesis) for premise in premises for hypothesis in hypotheses])
    return sum(logits[2:]) - sum(logits[:2]) > MIN_TYPE_GAIN


def _find_examples(passages: Sequence[TrainingPassage], count: int) -> dict[int, list[MentionPair]]:
    """Return for each relation the labelled pairs whose mentions are nearest, one for a passage."""
    ranked: dict[int, dict[str, tuple[int, MentionPair]]] = {}
    for item in passages:
        for example in item.for_reader.examples:
            if example.labels and (
                nearest := _find_nearest_mentions(item.for_reader, *example[:2])
            ):
                for label in example.labels:
                    group = ranked.setdefault(label, {})
                    group.setdefault(item.for_reader.id, (nearest[0], (item, *nearest[1:])))
    return {
        label: [pair for _, pair in sorted(group.values(), key=lambda row: row[0])[:count]]
        for label, group in ranked.items()
    }


def _find_nearest_mentions(passage: Passage, head: int, tail: int) -> tuple[int, int, int] | None:
    """Return the distance and the indexes of the nearest two mentions in one sentence."""
    heads, tails = (
        [
            (index, mention)
            for index, mention in enumerate(passage.mentions)
            if mention.entity == end
        ]
        for end in (head, tail)
    )
    pairs = (
        (abs(one.start - other.start), head_index, tail_index)
        for head_index, one in heads
        for tail_index, other in tails
        if one.sentence == other.sentence
    )
    return min(pairs, default=None)


def _measure_support(template: str, pairs: Sequence[MentionPair], verifier: Verifier) -> float:
    questions: list[Question] = [
        item.for_verifier.build_question(template, head, tail) for item, head, tail in pairs
    ]
    return float(np.tanh(np.array(verifier(questions)) / 4).mean()) if questions else -1.0
