"""Tokenisation without truncation: a long passage is split into chunks of similar width."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import tokenizers
import torch
from numpy.typing import NDArray

from factmill.models.batching import round_up_length
from factmill.models.extractor.inputs import Passage
from factmill.models.stored import translate_load_errors

# Wider chunks cost more and are no more accurate: the head attends across them.
MAX_WIDTH = 256
WIDTH_STEP = 8
GPU_WIDTH_STEP = 64  # There, a further batch costs more than padding does.
CUT_TOLERANCE = 0.05  # How far a boundary may move to a sentence end, as a share of `capacity`.
SENTENCE_TERMINATORS = frozenset(".!?;\u3002\uff01\uff1f")

Offsets = list[tuple[int, int]]


@dataclass
class Tokens:
    passage: Passage
    chunks: list[list[int]]  # Each with its opening and closing token.
    spans: NDArray[np.int64]  # Each mention's first and last token, as (chunk, position).

    @property
    def max_length(self) -> int:
        return max(map(len, self.chunks))

    @property
    def width(self) -> int:
        """Rounded up, so that batches come in few shapes."""
        return round_up_length(self.max_length, WIDTH_STEP)

    @property
    def size(self) -> int:
        return self.width * len(self.chunks)


def read_tokenizer(directory: Path) -> tokenizers.Tokenizer:
    with translate_load_errors(path := directory / "tokenizer.json"):
        return tokenizers.Tokenizer.from_file(str(path))


class Tokenizer:
    """`pretrained` is a checkpoint's tokenizer. For scoring, `read_tokenizer`'s will do."""

    def __init__(self, pretrained: Any, positions: int) -> None:
        self.pretrained = pretrained
        ids = (getattr(pretrained, name, 0) for name in ("mask_token_id", "unk_token_id"))
        self.mask_id: int = next(filter(None, ids), 0)
        self.backend = getattr(pretrained, "backend_tokenizer", pretrained)
        (encoding,) = self._encode_batch(["a"], add_special_tokens=True)
        special = encoding.special_tokens_mask
        self.opening = encoding.ids[: special.index(0)]
        self.closing = encoding.ids[len(special) - special[::-1].index(0) :]
        self.max_width = min(MAX_WIDTH, positions) // WIDTH_STEP * WIDTH_STEP
        self.capacity = self.max_width - len(self.opening) - len(self.closing)

    def choose_width(self, length: int, device: torch.device) -> int:
        """Return the width to which inference pads a chunk of `length` tokens."""
        step = WIDTH_STEP if device.type == "cpu" else GPU_WIDTH_STEP
        return min(round_up_length(length, step), self.max_width)

    def __call__(self, passages: Sequence[Passage]) -> list[Tokens]:
        encoded = self._encode_text([passage.text for passage in passages])
        return [
            self._split_passage(passage, *row)
            for passage, row in zip(passages, encoded, strict=True)
        ]

    def encode_in_chunks(self, text: str) -> list[tuple[list[int], Offsets]]:
        """Each chunk's token ids and character offsets, without the special tokens."""
        ((ids, offsets),) = self._encode_text([text])
        return [
            (ids[a:b], offsets[a:b])
            for a, b in pairwise(self._find_chunk_boundaries(text, offsets))
        ]

    def _encode_text(self, texts: list[str]) -> list[tuple[list[int], Offsets]]:
        encoded = self._encode_batch(texts, add_special_tokens=False)
        return [(row.ids or [self.mask_id], row.offsets or [(0, 0)]) for row in encoded]

    def _encode_batch(
        self, texts: list[str], *, add_special_tokens: bool
    ) -> list[tokenizers.Encoding]:
        """The backend is shared and stateful, so its options are set on each call."""
        self.backend.no_padding()
        self.backend.no_truncation()
        self.backend.encode_special_tokens = True  # So "[SEP]" in a text is text.
        return list(self.backend.encode_batch(texts, add_special_tokens=add_special_tokens))

    def _split_passage(self, passage: Passage, ids: list[int], offsets: Offsets) -> Tokens:
        cuts = self._find_chunk_boundaries(passage.text, offsets)
        chunks = [[*self.opening, *ids[a:b], *self.closing] for a, b in pairwise(cuts)]
        starts, ends = np.fromiter(chain.from_iterable(offsets), np.int64).reshape(-1, 2).T
        first = np.searchsorted(ends, [mention.start for mention in passage.mentions], "right")
        last = np.searchsorted(starts, [mention.end for mention in passage.mentions]) - 1
        # A mention that has no token of its own takes the next one.
        first = np.minimum(first, len(ids) - 1)
        bounds = np.stack([first, np.maximum(first, last)], axis=1)
        chunk = np.searchsorted(cuts, bounds, "right") - 1
        spans = np.stack([chunk, bounds - np.array(cuts)[chunk] + len(self.opening)], axis=2)
        return Tokens(passage, chunks, spans)

    def _find_chunk_boundaries(self, text: str, offsets: Offsets) -> list[int]:
        """From 0 to the number of tokens, evenly spaced, each moved to a nearby sentence end."""
        total, tolerance = len(offsets), int(CUT_TOLERANCE * self.capacity)
        n_chunks = 1 if total <= self.capacity else ceil(total / (self.capacity - 2 * tolerance))
        cuts = [0]
        for boundary in (total * index // n_chunks for index in range(1, n_chunks)):
            candidates = range(boundary - tolerance, boundary + tolerance + 1)
            sentence_ends = (
                index
                for index in candidates
                if text[offsets[index - 1][1] - 1] in SENTENCE_TERMINATORS
            )
            cuts.append(
                boundary + min((index - boundary for index in sentence_ends), key=abs, default=0)
            )
        return [*cuts, total]
