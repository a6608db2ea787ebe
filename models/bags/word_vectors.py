"""Word vectors for a corpus's vocabulary: learned by skip-gram, or read from a file."""

import bz2
import gzip
import lzma
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from factmill.errors import InputError
from factmill.models.bags.skip_gram import train_skip_gram

MAX_WORDS = 200_000
COMMON_WORDS = 50_000  # A file's first words are kept even if absent from the corpus.
OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}

Entries = Iterator[tuple[bytes, NDArray[np.float32]]]


def build_word_vectors(
    texts: Sequence[list[str]], *, file: Path | None, seed: int
) -> tuple[list[str], Tensor]:
    """Return the vocabulary, whose index 0 is the unknown word, and its vectors."""
    counts = Counter(word for text in texts for word in text)
    words, known_vectors = _read_vectors(file, counts) if file else train_skip_gram(texts, seed)
    word_to_row = {word: index for index, word in enumerate(words)}
    frequent = [word for word, count in counts.most_common() if count > 1 or word in word_to_row]
    lower_case = (word for word in words if word == word.lower())
    vocabulary = list(dict.fromkeys(["", *frequent, *lower_case]))[:MAX_WORDS]
    generator = torch.Generator().manual_seed(seed)
    vectors = 0.1 * torch.randn(len(vocabulary), known_vectors.size(1), generator=generator)
    if rows := [index for index, word in enumerate(vocabulary) if word in word_to_row]:
        vectors[rows] = known_vectors[[word_to_row[vocabulary[index]] for index in rows]]
    return vocabulary, vectors


def _read_vectors(path: Path, corpus: Counter[str]) -> tuple[list[str], Tensor]:
    """Read the first COMMON_WORDS entries of `path`, and those for the words of `corpus`."""
    vectors: dict[str, NDArray[np.float32]] = {}
    try:
        with OPENERS.get(path.suffix, open)(path, "rb") as file:
            read_entries = _read_binary_format if ".bin" in path.suffixes else _read_text_format
            for index, (spelling, vector) in enumerate(read_entries(file)):
                if (word := spelling.decode()) in corpus or index < COMMON_WORDS:
                    vectors.setdefault(word, vector)
        return list(vectors), torch.from_numpy(np.stack(list(vectors.values())))
    except (OSError, ValueError, EOFError, lzma.LZMAError) as error:
        raise InputError(
            f"model.word_vectors: {path} is not a readable word2vec or GloVe file ({error})."
        ) from None


def _read_text_format(file: IO[bytes]) -> Entries:
    """Read word2vec's text format, which has a header line, or GloVe's, which has none."""
    first = file.readline().removeprefix(BOM_UTF8)
    has_header = len(cells := first.split()) == 2
    size, n_words = int(cells[1]) if has_header else len(cells) - 1, 0
    if size < 1:
        raise ValueError("its first line holds no vector")
    for line in filter(bytes.strip, chain([] if has_header else [first], file)):
        word, *values = line.rstrip().rsplit(b" ", size)
        n_words += 1
        yield word, np.array(values, np.float32).reshape(size)
    if has_header and n_words < int(cells[0]):
        raise EOFError("it is truncated")


def _read_binary_format(file: IO[bytes]) -> Entries:
    n_words, size = map(int, file.readline().split())
    for _ in range(n_words):
        word = bytearray()
        while (byte := file.read(1)) not in (b" ", b""):
            word += byte
        yield bytes(word).lstrip(b"\n"), np.frombuffer(file.read(4 * size), "<f4").reshape(size)
