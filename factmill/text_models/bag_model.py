"""The bag-level models, which score a pair's sentences jointly."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from factmill.models.bags.files import load_network
from factmill.models.bags.plan import iter_scoring_batches
from factmill.models.device import choose_device
from factmill.models.extractor.inputs import MIN_LOGIT
from factmill.storage.registry import SENTENCE_ENCODER, ModelMetadata
from factmill.text_models.bag_inputs import BagInputs, BagRow
from factmill.text_models.bag_training import train_network
from factmill.text_models.base import TextModel
from factmill.text_models.training_set import MAX_SENTENCES, TrainingSet


class BagModel(TextModel):
    def train(self, examples: TrainingSet, trials: int) -> ModelMetadata:
        return train_network(self, examples, trials)

    def score_pending_passages(self) -> int:
        """A whole bag is rescored when any of its passages changes."""
        store, model_id = self.store, self.metadata.model_id
        with store.transaction():
            store.run("score/pending_bags", model_id=model_id)
        self._build_bags("pending_pairs", min_size=1, max_size=MAX_SENTENCES)
        for rows, scores in self._iter_scored_batches():
            bag_keys = [(model_id, row["head_id"], row["tail_id"], row["bag_hash"]) for row in rows]
            with store.transaction():
                store.insert("text_scores", scores)
                store.insert("scored_bags", bag_keys)
        return int(store.fetch_value("SELECT count(DISTINCT passage_id) FROM pair_sentences"))

    def score_sampled_pairs(self, size: int) -> None:
        self._build_bags("drawn_pairs", min_size=2, max_size=size)
        for _, scores in self._iter_scored_batches():
            self.store.insert("drawn_scores", scores)

    def _build_bags(self, pairs: str, *, min_size: int, max_size: int) -> None:
        """Make `sentence_bags` for a table of pairs. The bounds count sentences."""
        self.store.build_table(
            "sentence_bags",
            pairs=pairs,
            min_sentences=min_size,
            max_sentences=max_size,
            with_phrases=self.metadata.model_settings.aliases,
        )

    def _iter_scored_batches(self) -> Iterator[tuple[list[BagRow], list[tuple[Any, ...]]]]:
        if not self.store.count_rows("sentence_bags"):
            return
        metadata, directory = self.metadata, self.directory
        sizes = {"n_types": len(metadata.types), "n_relations": len(metadata.relations)}
        network, words = load_network(
            metadata.model_settings, directory, directory / SENTENCE_ENCODER, **sizes
        )
        network.to(choose_device(self.job.settings.device))
        for rows, bags in BagInputs(self, words).iter_batches("Scoring"):
            batches = [network.compute_logits(batch) for batch in iter_scoring_batches(bags)]
            bag_logits, sentence_logits = map(np.concatenate, zip(*batches, strict=True))
            ends = np.cumsum([len(bag.sentences) for bag in bags])
            scored = zip(rows, bag_logits, np.split(sentence_logits, ends[:-1]), strict=True)
            yield rows, [score for bag in scored for score in _iter_score_rows(metadata, *bag)]


def _iter_score_rows(
    metadata: ModelMetadata,
    row: BagRow,
    bag_logits: NDArray[np.float32],
    sentence_logits: NDArray[np.float32],
) -> Iterator[tuple[Any, ...]]:
    for index in row["fitting_relations"]:
        if bag_logits[index] > MIN_LOGIT:
            triple = (row["head_id"], metadata.signatures[index]["relation"], row["tail_id"])
            for item, logit in zip(
                row["sentences"], sentence_logits[:, index].tolist(), strict=True
            ):
                mentions = (item["head_mention"], item["tail_mention"])
                logits = (logit, float(bag_logits[index]), None, None)
                yield metadata.model_id, item["passage_id"], *triple, *mentions, *logits
