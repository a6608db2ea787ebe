"""The types that a model sees: the KB's, or inferred ones for an entity that has none."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from factmill.scoring.frozen import freeze_counts, load_frozen_tables
from factmill.sql.store import Store, compute_file_digest
from factmill.storage.discovery import MentionDetectionConfig
from factmill.storage.registry import ModelMetadata

MIN_TYPED_ENTITIES = 20
BATCH_SIZE = 10_000
CLASSIFIER_FILE = "typer.safetensors"  # Defined here, so that a check for it needs no torch.
TYPES = pa.list_(pa.string())
SIGNATURES = pa.schema({"head_types": TYPES, "tail_types": TYPES})

TypePredictions = list[tuple[str, float]]


def learn_types(store: Store, model_directory: Path, seed: int) -> None:
    """Train and store a type classifier, if there are enough typed entities and distinct types."""
    from factmill.models.side.type_classifier import EntityTypeClassifier

    store.build_table("entity_features", chosen="corpus_entities", typed=True, by_passage=False)
    rows = store.query("SELECT features, types FROM entity_features").fetchall()
    if len(rows) >= MIN_TYPED_ENTITIES and len({tuple(types) for _, types in rows}) > 1:
        EntityTypeClassifier.train_from_features(
            [row[0] for row in rows], [row[1] for row in rows], seed
        ).save_to_directory(model_directory)


def freeze_corpus(store: Store, model_directory: Path) -> None:
    """Store the corpus counts and the classifier's inferred types with a model."""
    store.build_table("entity_features", chosen="corpus_entities", typed=False, by_passage=False)
    rows = [
        (key, *prediction)
        for _, key, _, predictions in _predict_types(store, model_directory)
        for prediction in predictions
    ]
    store.execute("DELETE FROM inferred_types")
    store.insert("inferred_types", rows)
    freeze_counts(store, model_directory)


def assign_roles(store: Store, metadata: ModelMetadata, model_directory: Path) -> None:
    """Build `roles` from the model's signatures, and the entity types from its classifier."""
    load_frozen_tables(store, model_directory)
    store.register_table("model_signatures", pa.Table.from_pylist(metadata.signatures, SIGNATURES))
    classifier_hash = (
        compute_file_digest(model_directory / CLASSIFIER_FILE)
        if (model_directory / CLASSIFIER_FILE).exists()
        else ""
    )
    if store.get_fingerprint("typer") != classifier_hash:
        with store.transaction():
            store.run("side/reset_predictions")
            store.set_fingerprint("typer", classifier_hash)
    odds_ratio = (
        MentionDetectionConfig.from_directory(model_directory) or MentionDetectionConfig()
    ).passed_over
    store.run(
        "side/entity_types", has_classifier=bool(classifier_hash), unlisted_odds_ratio=odds_ratio
    )
    if store.count_rows("unclassified_entities"):
        store.build_table("entity_features", chosen="unclassified_entities", by_passage=True)
        store.insert("guessed_types", list(_predict_types(store, model_directory)))
    store.run("side/passage_types", signatures="model_signatures")


def _predict_types(
    store: Store, model_directory: Path
) -> Iterator[tuple[str, str, str, TypePredictions]]:
    """For each row of `entity_features`: its passage, entity, name and likely types."""
    from factmill.models.side.type_classifier import EntityTypeClassifier

    if not (
        store.count_rows("entity_features")
        and (classifier := EntityTypeClassifier.from_directory(model_directory))
    ):
        return
    for batch in store.iter_batches("entity_features", BATCH_SIZE):
        predictions: list[TypePredictions] = [[] for _ in range(len(batch))]
        for index, name, confidence in sorted(
            classifier.predict_types(batch["features"].to_pylist())
        ):
            predictions[index].append((name, confidence))
        keys = batch.select(["passage_id", "entity_id", "name"]).to_pydict().values()
        yield from zip(*keys, predictions, strict=True)
