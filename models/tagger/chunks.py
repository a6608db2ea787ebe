"""Splitting a text into chunks of tokens, with word shape features."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from factmill.models.extractor.tokens import Tokenizer

# The encoder may be uncased, so each word's letter case and preceding boundary are features.
LOWER, TITLE, UPPER, MIXED, DIGITS, CODE, CASELESS, PUNCTUATION = CASES = range(8)
IN_WORD, ADJACENT, AFTER_SPACE, AFTER_LINE = BOUNDARIES = range(4)
N_SHAPES = len(CASES) * len(BOUNDARIES)
# Letters, digits and accents, but for the scripts that put no space between words.
WORD = re.compile(
    r"(?:(?![\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff_])[\w\u0300-\u036f\u0900-\u0963])+|\S"
)


class Chunk(NamedTuple):
    """One row per token. `starts` and `ends` are the character offsets of the token's word."""

    token_ids: NDArray[np.int64]
    cases: NDArray[np.int64]
    boundaries: NDArray[np.int64]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]

    @property
    def shapes(self) -> NDArray[np.int64]:
        return self.cases * len(BOUNDARIES) + self.boundaries


def split_chunks(tokenizer: Tokenizer, text: str) -> list[Chunk]:
    words, last_end = [], None
    for word in WORD.finditer(text):
        gap = "\n" if last_end is None else text[last_end : word.start()]
        boundary = AFTER_LINE if "\n" in gap else AFTER_SPACE if gap else ADJACENT
        words.append((classify_case(word[0]), boundary, *word.span()))
        last_end = word.end()
    if not words:
        return []
    table, chunks, last_word = np.array(words), [], -1
    for ids, offsets in tokenizer.encode_in_chunks(text):
        word_indexes = np.searchsorted(table[:, 3], [start for start, _ in offsets], "right")
        word_indexes = np.minimum(word_indexes, len(words) - 1)
        cases, boundaries, starts, ends = table[word_indexes].T
        boundaries = np.where(np.diff(word_indexes, prepend=last_word) > 0, boundaries, IN_WORD)
        chunks.append(Chunk(np.array(ids), cases, boundaries, starts, ends))
        last_word = int(word_indexes[-1])
    return chunks


def classify_case(word: str) -> int:
    if word.isalpha():
        if word.islower():
            return LOWER
        if word.isupper():
            return UPPER
        return TITLE if word.istitle() else CASELESS if word.lower() == word else MIXED
    return DIGITS if word.isdigit() else CODE if len(word) > 1 else PUNCTUATION
