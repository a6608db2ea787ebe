"""Named entities from a Hugging Face token classifier with IOB labels."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from tokenizers import Encoding

from factmill.models.classifier import Logits, load_classifier

WORD = re.compile(r"[^\W\d_]+")
MIN_INSIDE = 0.4  # A word with this probability of being in a name is in one.
# A word that is about as common in both cases, such as "war", is restored in lower case.
CASE_RANK_RATIO = 1.3
BEGIN_PREFIXES = ("B-", "S-", "U-")


class NamedSpan(NamedTuple):
    start: int
    end: int
    label: str
    confidence: float  # That the words are a name, whatever its label.
    label_probabilities: dict[str, float]


class TokenRecogniser:
    def __init__(self, name: str, device: torch.device, *, int8: bool = True) -> None:
        self.classifier = load_classifier(name, "TokenClassification", device, int8=int8)
        self.tokenizer, tags = self.classifier.tokenizer, self.classifier.labels
        self.tokenizer.enable_truncation(self.classifier.max_tokens)
        labels = [re.sub(r"^[BIESUL]-", "", tag) for tag in tags]
        self.labels = sorted(set(labels) - {"O"})
        self.label_matrix = np.array(
            [[model_label == label for label in self.labels] for model_label in labels]
        )
        self.is_begin = np.array([tag.startswith(BEGIN_PREFIXES) for tag in tags])

    def __call__(self, texts: Sequence[str]) -> list[list[NamedSpan]]:
        """Each text is a sentence or a few. A longer one is read in consecutive parts."""
        encoded = self.tokenizer.encode_batch(list(map(self._restore_case, texts)))
        parts = [(index, part) for index, e in enumerate(encoded) for part in (e, *e.overflowing)]
        spans: list[list[NamedSpan]] = [[] for _ in texts]
        logits = self.classifier.compute_logits([part for _, part in parts])
        for (index, part), rows in zip(parts, logits, strict=True):
            spans[index] += self._decode(part, rows)
        return spans

    def _restore_case(self, text: str) -> str:
        """A cased model finds no names in text of one case. Its vocabulary is ordered by frequency,
        and so tells whether a word is usually capitalised."""
        if not (text.isupper() or text.islower()) or len(text.split()) < 4:
            return text

        def choose_case(word: re.Match[str]) -> str:
            lower, title = word[0].lower(), word[0].capitalize()
            lower_id, title_id = map(self.tokenizer.token_to_id, (lower, title))
            is_lower = lower_id is not None and (
                title_id is None or lower_id < CASE_RANK_RATIO * title_id
            )
            chosen = lower if (is_lower or len(lower) == 1) and word.start() else title
            return chosen if len(chosen) == len(word[0]) else word[0]

        return WORD.sub(choose_case, text)

    def _decode(self, encoding: Encoding, logits: Logits) -> Iterator[NamedSpan]:
        """A word has the tags of its first token."""
        word_ids, offsets = encoding.word_ids, encoding.offsets
        first_tokens, ends = [], []
        for index, (previous, word_id) in enumerate(pairwise([None, *word_ids])):
            if word_id is not None and word_id != previous:
                first_tokens.append(index)
                ends.append(offsets[index][1])
            elif word_id is not None:
                ends[-1] = offsets[index][1]
        tags = torch.from_numpy(logits[first_tokens]).softmax(1).numpy()
        by_label = tags @ self.label_matrix
        inside = by_label.sum(1)
        is_inside = np.append(inside >= MIN_INSIDE, False)
        # The model was trained on words such as "U.S." whole, and tags each part as a beginning.
        is_attached = np.array([offsets[index][0] for index in first_tokens]) == np.roll(ends, 1)
        begins = np.append((tags @ self.is_begin > inside / 2) & ~is_attached, True)
        continues = is_inside & np.roll(is_inside, 1) & ~begins
        for first in np.flatnonzero(is_inside & ~continues):
            stop = first + 1
            while continues[stop]:
                stop += 1
            shares = by_label[first:stop].sum(0) / inside[first:stop].sum()
            yield NamedSpan(
                offsets[first_tokens[first]][0],
                ends[stop - 1],
                self.labels[shares.argmax()],
                round(float(inside[first:stop].mean()), 2),
                dict(zip(self.labels, shares.astype(float).round(2).tolist(), strict=True)),
            )
