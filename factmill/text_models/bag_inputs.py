"""Converts rows of the store to the input of the bag-level models."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from factmill.models.bags.inputs import Bag, Sentence
from factmill.models.side.aliases import match_phrases
from factmill.progress import create_progress_bar
from factmill.storage.cache import Embedder
from factmill.storage.registry import PHRASE_ENCODER, SENTENCE_ENCODER
from factmill.text_models.base import TextModel
from factmill.text_models.tokenization import ParsedSentence, Parser, split_words

BATCH_SIZE = 500  # Bags between commits.

BagRow = dict[str, Any]  # Of the table `sentence_bags`.
SentenceRow = dict[str, Any]  # Of the table `pair_sentences`.


class BagInputs:
    def __init__(self, model: TextModel, words: list[str]) -> None:
        job, store, metadata = model.job, model.store, model.metadata
        self.store, self.metadata = store, metadata
        self.word_to_index = {word: index for index, word in enumerate(words)}
        self.type_to_index = {name: index for index, name in enumerate(metadata.types)}
        self.relation_to_index = {name: index for index, name in enumerate(metadata.relations)}
        model_settings = metadata.model_settings
        is_frozen = model_settings.reader == "transformer" and not model_settings.fine_tune
        self.parser = Parser(job.layout, model_settings.parser) if model_settings.parser else None
        create_embedder = partial(Embedder, store, device=job.settings.device)
        self.sentences = create_embedder(model.directory / SENTENCE_ENCODER) if is_frozen else None
        has_aliases = model_settings.aliases and metadata.aliases
        self.phrases = create_embedder(model.directory / PHRASE_ENCODER) if has_aliases else None

    def iter_batches(self, label: str) -> Iterator[tuple[list[BagRow], list[Bag]]]:
        """The rows of `sentence_bags`, with their bags."""
        with create_progress_bar(label, self.store.count_rows("sentence_bags"), "bags") as bar:
            for batch in self.store.iter_batches("sentence_bags", BATCH_SIZE):
                rows = batch.to_pylist()
                yield rows, self._build_bags(rows)
                bar.update(len(rows))

    def _build_bags(self, rows: list[BagRow]) -> list[Bag]:
        sentences = iter(self._build_sentences([item for row in rows for item in row["sentences"]]))
        return [
            Bag(
                [next(sentences) for _ in row["sentences"]],
                self._index_types(row["head_types"]),
                self._index_types(row["tail_types"]),
                [self.relation_to_index[name] for name in row.get("labels", [])],
            )
            for row in rows
        ]

    def _index_types(self, names: list[str]) -> list[int]:
        return [self.type_to_index[name] for name in names if name in self.type_to_index]

    def _build_sentences(self, items: list[SentenceRow]) -> list[Sentence]:
        texts = {item["sentence"]: item["passage_id"] for item in items}
        if self.parser:
            parses = self.parser.parse(self.store, texts)
        else:
            parses = {text: split_words(text) for text in texts}
        vectors = self.sentences.embed_cached(texts) if self.sentences else {}
        ids = {
            text: np.array([self.word_to_index.get(word, 0) for word in parsed.words], np.int32)
            for text, parsed in parses.items()
        }
        sentences = [
            _build_sentence(item, parses[text := item["sentence"]], ids[text], vectors.get(text))
            for item in items
        ]
        if not self.phrases:
            return sentences
        for item, sentence in zip(items, sentences, strict=True):
            if path := parses[sentence.text].find_path_phrase(sentence.head, sentence.tail):
                item["phrases"].append(path)
        nearest = self._find_nearest_relations(
            {p: item["passage_id"] for item in items for p in item["phrases"]}
        )
        for item, sentence in zip(items, sentences, strict=True):
            sentence.matched = sorted(
                {index for p in item["phrases"] for index in nearest.get(p, [])}
            )
        return sentences

    def _find_nearest_relations(self, phrases: dict[str, str]) -> dict[str, list[int]]:
        """For each phrase, the relations that have its nearest alias."""
        if not (self.phrases and phrases):
            return {}
        vectors = np.stack(list(self.phrases.embed_cached(phrases).values()))
        matches = match_phrases(vectors, self._alias_vectors, self.metadata.aliases)
        return {
            phrase: [
                self.relation_to_index[name]
                for name, _, similarity in ranked
                if similarity == ranked[0][2]
            ]
            for phrase, ranked in zip(phrases, matches, strict=True)
        }

    @cached_property
    def _alias_vectors(self) -> NDArray[np.float32]:
        assert self.phrases
        return self.phrases.embed([alias for _, alias, _ in self.metadata.aliases])


def _build_sentence(
    item: SentenceRow,
    parsed: ParsedSentence,
    words: NDArray[np.int32],
    vector: NDArray[np.float32] | None,
) -> Sentence:
    return Sentence(
        text=item["sentence"],
        words=words,
        head=parsed.find_word_range(item["head_span"]),
        tail=parsed.find_word_range(item["tail_span"]),
        parents=np.array(parsed.parents, np.int32) if parsed.parents else None,
        vector=vector,
    )
