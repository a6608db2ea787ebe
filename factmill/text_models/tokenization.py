"""A sentence's words for the word-level readers, and its dependency tree if a parser is set."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from factmill.errors import InputError
from factmill.layout import Layout
from factmill.sql.store import Store, compute_digest
from factmill.storage.cache import get_or_compute

WORD = re.compile(r"\w+|[^\w\s]")
MAX_PATH_WORDS = 6


class ParsedSentence(NamedTuple):
    words: list[str]
    starts: list[int]
    parents: list[int] | None

    def find_word_range(self, span: Sequence[int]) -> tuple[int, int]:
        """The first and the last word of a span of characters."""
        first = max(bisect_right(self.starts, span[0]) - 1, 0)
        return first, max(bisect_left(self.starts, span[1]) - 1, first)

    def find_path_phrase(self, head: tuple[int, int], tail: tuple[int, int]) -> str | None:
        """The words on the tree's path from one entity to the other, in the sentence's order."""
        one, other = self._list_ancestors(head[1]), self._list_ancestors(tail[1])
        if not (shared := [word for word in one if word in other]):
            return None
        inside = {*range(head[0], head[1] + 1), *range(tail[0], tail[1] + 1)}
        path = sorted(({*one} ^ {*other} | {shared[0]}) - inside)
        return (
            " ".join(self.words[index] for index in path)
            if 0 < len(path) <= MAX_PATH_WORDS
            else None
        )

    def _list_ancestors(self, word: int) -> list[int]:
        chain = [word]
        while self.parents and self.parents[chain[-1]] != chain[-1]:
            chain.append(self.parents[chain[-1]])
        return chain


def split_words(text: str) -> ParsedSentence:
    matches = list(WORD.finditer(text))
    words = [word[0].lower() for word in matches]
    return ParsedSentence(words or [""], [word.start() for word in matches] or [0], None)


class Parser:
    """A trained spaCy pipeline. `name` is a package or a directory."""

    def __init__(self, layout: Layout, name: str) -> None:
        import spacy

        directory = layout.resolve_path(name)
        try:
            self.nlp = spacy.load(
                directory if directory.is_dir() else name, exclude=["ner", "lemmatizer"]
            )
        except OSError:
            raise InputError(
                f"model.parser: the spaCy pipeline {name!r} is not installed. Install it (python "
                f"-m spacy download {name}), or name a directory that holds one."
            ) from None
        if not any("token.head" in self.nlp.get_pipe_meta(p).assigns for p in self.nlp.pipe_names):
            raise InputError(f"model.parser: the spaCy pipeline {name!r} has no dependency parser.")
        self.cache_namespace = compute_digest(name, self.nlp.meta["version"])

    def parse(self, store: Store, texts: Mapping[str, str]) -> dict[str, ParsedSentence]:
        values = get_or_compute(store, self.cache_namespace, texts, self._parse_texts)
        return {text: ParsedSentence(*json.loads(value)) for text, value in values.items()}

    def _parse_texts(self, texts: list[str]) -> list[bytes]:
        trees = (
            [[word.lower_ for word in doc], [word.idx for word in doc], [w.head.i for w in doc]]
            for doc in self.nlp.pipe(texts, batch_size=64)
        )
        return [json.dumps(tree).encode() for tree in trees]
