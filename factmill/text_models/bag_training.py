"""Training of the bag-level models."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from factmill.errors import InputError
from factmill.linking.names import Matcher
from factmill.models.bags.files import build_network, save_network
from factmill.models.bags.inputs import Bag, Sentence
from factmill.models.bags.network import BagNetwork
from factmill.models.bags.plan import build_bag_spec
from factmill.models.device import choose_device
from factmill.models.training.loop import fit_network
from factmill.models.training.losses import VERDICT_WEIGHT
from factmill.sql.store import Store
from factmill.storage.registry import CHECKPOINT, SENTENCE_ENCODER, ModelMetadata
from factmill.text_models.bag_inputs import BagInputs
from factmill.text_models.base import TextModel
from factmill.text_models.tokenization import split_words
from factmill.text_models.training_set import TrainingSet

logger = logging.getLogger(__name__)

MAX_WORDS_BETWEEN = 40
MAX_VECTOR_PASSAGES = 200_000


def train_network(model: TextModel, examples: TrainingSet, trials: int) -> ModelMetadata:
    """Return the model's metadata, with the tuned settings added."""
    metadata, directory = model.metadata, model.directory
    words, vectors = _prepare_vocabulary(model)
    train, validation = _build_bags(model, examples, words)
    device = choose_device(model.job.settings.device)
    logger.info("Training model %s on %s bags (%s).", metadata.model_id, f"{len(train):,}", device)

    def train_variant(changes: dict[str, Any], checkpoint: Path | None) -> tuple[BagNetwork, float]:
        model_settings = metadata.model_settings.model_copy(update=changes)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(model_settings.seed)
            sizes = {"n_types": len(metadata.types), "n_relations": len(metadata.relations)}
            network = build_network(
                model_settings, vectors, directory / SENTENCE_ENCODER, **sizes
            ).to(device)
        best = fit_network(
            network, build_bag_spec(network, train, validation), checkpoint=checkpoint
        )
        return network, best or 0.0

    tuned = {}
    if trials:
        from factmill.models.bags.tuning import search_settings

        if not any(bag.labels for bag in validation):
            raise InputError("--tune needs validation triples, and none shares a sentence.")
        tuned = search_settings(
            lambda trial_settings: train_variant(trial_settings, None)[1],
            trials=trials,
            seed=metadata.model_settings.seed,
        )
        logger.info("The best of %d trials: %s", trials, tuned or "the settings as they were")
    save_network(train_variant(tuned, directory / CHECKPOINT)[0], words, vectors, directory)
    return replace(metadata, settings=metadata.settings | tuned)


def _prepare_vocabulary(model: TextModel) -> tuple[list[str], torch.Tensor]:
    """The vocabulary and its vectors. A transformer has no words, and vectors of its own size."""
    job, model_settings = model.job, model.metadata.model_settings
    if model_settings.reader == "transformer":
        from factmill.models.side.embedding import store_penultimate_layer_encoder

        encoder = job.locate_encoder(model_settings.similarity_encoder)
        size = store_penultimate_layer_encoder(encoder, model.directory / SENTENCE_ENCODER)
        return [], torch.zeros(0, size)
    from factmill.models.bags.word_vectors import build_word_vectors

    query = "SELECT text FROM passages ORDER BY passage_id LIMIT $n"
    interned: dict[str, str] = {}  # So that each word is in memory once.
    texts = [
        [interned.setdefault(word, word) for word in split_words(text).words]
        for text in model.store.fetch_column(query, n=MAX_VECTOR_PASSAGES)
    ]
    name = model_settings.word_vectors
    file = job.layout.resolve_path(name) if name else None
    return build_word_vectors(texts, file=file, seed=model_settings.seed)


def _build_bags(
    model: TextModel, examples: TrainingSet, words: list[str]
) -> tuple[list[Bag], list[Bag]]:
    store, metadata = model.store, model.metadata
    store.build_table("sentence_bags", min_sentences=1, **examples.parameters)
    nested = set(_find_nested_entities(store)) if metadata.model_settings.paper_filters else set()
    splits: dict[str, list[Bag]] = {"train": [], "validation": []}
    for rows, bags in BagInputs(model, words).iter_batches("Preparing"):
        for row, bag in zip(rows, bags, strict=True):
            if metadata.model_settings.paper_filters and row["split"] == "train":
                bag.sentences = list(filter(_is_close, bag.sentences))
                if not bag.sentences or nested & {row["head_id"], row["tail_id"]}:
                    continue
            is_verified = row["verified"] and row["split"] == "train"
            splits[row["split"]] += [bag] * (VERDICT_WEIGHT if is_verified else 1)
    if not any(bag.labels for bag in splits["train"]):
        raise InputError(
            f"{metadata.model_settings.name} reads single sentences, and no training triple has "
            "both its entities in one that it can use. The default model reads across sentences."
        )
    return splits["train"], splits["validation"]


def _is_close(sentence: Sentence) -> bool:
    one, two = sorted([sentence.head, sentence.tail])
    return two[0] - one[1] - 1 <= MAX_WORDS_BETWEEN


def _find_nested_entities(store: Store) -> Iterator[str]:
    """The entities whose name is part of another entity's name."""
    names = store.query("SELECT entity_id, name FROM entities").fetchall()
    matcher = Matcher(((entity_id, name, "name") for entity_id, name in names), plurals=False)
    for _, name in names:
        for start, end, candidates, _ in matcher.find_matches(name):
            if end - start < len(name):
                yield from (alias[0] for alias in candidates)
