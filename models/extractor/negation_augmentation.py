"""Data augmentation that negates or hedges a labelled statement.

A corpus seldom denies a fact in the words that usually state it, so the KB's labels alone cannot
teach that "never" matters. The cues are English.
"""

import random
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from factmill.models.extractor.inputs import Example, Mention, Passage

AUXILIARY = re.compile(r"\b(?:is|are|was|were|has|have|had)\b")
AFTER_AUXILIARY = ["not", "never", "in no way", "perhaps", "possibly", "supposedly"]
AFTER_NAME = [
    *["never", "did not", "does not", "has not", "has never", "failed to", "refused to", "may"],
    *["might", "could", "may have", "might have", "plans to", "hopes to", "allegedly"],
]
MAX_WORDS = 8  # Between the two mentions.
NEGATION_RATE, MAX_NEGATIONS = 0.25, 200  # Of the passages that allow it, in one epoch.

Statement = tuple[Mention, Mention]


def find_statements(passage: Passage) -> list[Statement]:
    """Neighbouring mentions of a labelled pair, a few words apart, in the pair's only sentence."""
    labelled = {frozenset(example[:2]) for example in passage.examples if example.labels}

    def get_sentences(entity: int) -> set[int]:
        return {mention.sentence for mention in passage.mentions if mention.entity == entity}

    return [
        (first, second)
        for first, second in pairwise(passage.mentions)
        if {first.entity, second.entity} in labelled
        and get_sentences(first.entity) & get_sentences(second.entity)
        == {first.sentence}
        == {second.sentence}
        and 0 < len(re.findall(r"\w+", passage.text[first.end : second.start])) <= MAX_WORDS
    ]


def sample_negations(
    passages: Sequence[Passage], statements: Sequence[list[Statement]], rng: random.Random
) -> dict[int, Passage]:
    """Return the passages that replace others for one epoch, by index."""
    eligible = [index for index, candidates in enumerate(statements) if candidates]
    sampled = rng.sample(eligible, min(round(NEGATION_RATE * len(eligible)), MAX_NEGATIONS))
    return {
        index: _insert_negation(passages[index], *rng.choice(statements[index]), rng)
        for index in sampled
    }


def _insert_negation(
    passage: Passage, first: Mention, second: Mention, rng: random.Random
) -> Passage:
    verb = AUXILIARY.search(passage.text, first.end, second.start)
    index = verb.end() if verb else first.end
    cue = f" {rng.choice(AFTER_AUXILIARY if verb else AFTER_NAME)} "

    def shift_mention(mention: Mention) -> Mention:
        start, end = mention.start, mention.end
        return mention._replace(
            start=start + len(cue) * (start >= index), end=end + len(cue) * (end > index)
        )

    def negate_example(example: Example) -> Example:
        if {example.head, example.tail} != {first.entity, second.entity}:
            return example
        return example._replace(labels=[], verified=(*example.verified, *example.labels))

    return replace(
        passage,
        text=passage.text[:index] + cue + passage.text[index:],
        mentions=list(map(shift_mention, passage.mentions)),
        examples=list(map(negate_example, passage.examples)),
    )
