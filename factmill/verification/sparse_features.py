"""The sparse features of a pair of mentions: their types, and the words around and between them."""

import re

from factmill.verification.cues import stem_word
from factmill.verification.premises import PassageText

TOKEN = re.compile(r"\w+|[(),:]")
NEAR_WORD_COUNT, MAX_WORDS_BETWEEN = 3, 8
MAX_TYPES = 2  # Of an entity.


class SparseFeatureLister:
    """The items of a list form one group, and share their context."""

    def __init__(self, passage: PassageText) -> None:
        self.passage, groups = passage, passage.list_numbers
        starts: dict[int, int] = {}
        ends = dict(zip(groups, (mention.end for mention in passage.mentions), strict=True))
        for group, mention in zip(groups, passage.mentions, strict=True):
            starts.setdefault(group, mention.start)
        # By group: the words back to the previous group, and on to the next, in its sentence.
        self.before, self.after = {}, {}
        for group, mention in zip(groups, passage.mentions, strict=True):
            opening = max(mention.sentence_start, ends.get(group - 1, 0))
            closing = min(mention.sentence_end, starts.get(group + 1, len(passage.text)))
            self.before[group] = self._list_words(opening, starts[group])
            self.after[group] = self._list_words(ends[group], closing)
        self.types = [
            ["demonym"]
            if passage.is_demonym(mention)
            else passage.entities[mention.entity_id]["types"][:MAX_TYPES]
            for mention in passage.mentions
        ]

    def list_features(self, head: int, tail: int) -> list[str]:
        first, second = sorted((head, tail))
        one, other = self.passage.list_numbers[first], self.passage.list_numbers[second]
        is_apart = self.passage.mentions[head].sentence != self.passage.mentions[tail].sentence
        order = "<" if head == first else ">"
        distance = "apart" if is_apart else str(min(other - one, 3))
        features = ["bias", order, order + distance]
        features += [f"head {type_name}" for type_name in self.types[head]]
        features += [f"tail {type_name}" for type_name in self.types[tail]]
        features += [f"{order}{distance} tail {type_name}" for type_name in self.types[tail][:1]]
        features += [f"{order} before {word}" for word in self.before[other][-NEAR_WORD_COUNT:]]
        features += [f"{order} last {' '.join(self.before[other][-2:])}"]
        features += [f"{order} after {word}" for word in self.after[other][:2]]
        if not is_apart:
            between = [word for group in range(one, other) for word in self.after[group]]
            if len(between) <= MAX_WORDS_BETWEEN:
                features += [f"{order} between {word}" for word in between]
            features += [f"{order} opening {word}" for word in self.before[one][-2:]]
        return list(dict.fromkeys(features))

    def _list_words(self, start: int, end: int) -> list[str]:
        words = TOKEN.findall(self.passage.text[start:end].lower())
        return ["0" if word[0].isdigit() else stem_word(word) for word in words]
