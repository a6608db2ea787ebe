"""Stage: train a candidate model. An interrupted training resumes from its checkpoint."""

import gc
from dataclasses import replace
from pathlib import Path

from factmill.curation.overlay import load_reviews
from factmill.errors import InputError
from factmill.evaluation.ranking import evaluate_splits
from factmill.execution.job import Job
from factmill.execution.stage import define_stage
from factmill.progress import expect_duration
from factmill.scoring.entity_types import freeze_corpus, learn_types
from factmill.scoring.relation_aliases import collect_aliases
from factmill.scoring.signatures import adapt_signatures
from factmill.sql.session import read_sql
from factmill.sql.store import Store, compute_digest
from factmill.storage.discovery import load_linker_config
from factmill.storage.history import get_timestamp
from factmill.storage.registry import CHECKPOINT, PHRASE_ENCODER, ModelMetadata, Registry
from factmill.tasks.align.stage import list_trainable_signatures, relink
from factmill.text_models.base import create_text_model, get_model_class
from factmill.text_models.training_set import TrainingSet


@define_stage("train", inputs=("align",))
def train(job: Job, trials: int = 0) -> tuple[str, int]:
    """Returns the candidate's id, and how many passages it then encoded."""
    job = job.adapt_to_device()
    settings = job.settings.model
    settings.validate_for_training()
    if trials and len(settings.dense) != 2:
        raise InputError("--tune searches bert-side's two dense layers. Add --model bert-side.")
    relink(job)  # An attempt that failed may have left the candidate's links.
    with job.open_store() as store:
        seconds = get_model_class(settings).estimate_run_seconds(job, store)
    with expect_duration(seconds):
        return _train_candidate(job, trials)


def _train_candidate(job: Job, trials: int) -> tuple[str, int]:
    from factmill.models.device import release_memory
    from factmill.scoring.blending import fit_blend
    from factmill.tasks.train.discovery import learn_discovery

    settings, registry = job.settings.model, Registry(job.layout)
    with job.open_store() as store:
        stored_settings = settings.model_dump(
            exclude={"keep", "verify", "verifier_budget", "writer"}
        )
        load_reviews(store, job.layout)
        data_hash = store.fetch_value(read_sql("train/fingerprint"))
        model_id = registry.begin_training(
            compute_digest(data_hash, stored_settings, trials, job.settings.linking)
        )
        model_directory = registry.get_directory(model_id)
        learn_discovery(job, store, model_directory)
        # Linking compares new names with the KB's through it.
        name = settings.phrase_encoder or settings.similarity_encoder
        if name and not registry.load_pending_model(model_id):
            from factmill.models.side.phrases import store_phrase_encoder

            int8 = settings.int8 and settings.reads_passages
            store_phrase_encoder(
                job.locate_encoder(name), model_directory / PHRASE_ENCODER, int8=int8
            )
    relink(job, model_id)
    with job.open_store() as store:
        load_reviews(store, job.layout)
        store.set_fingerprint("score", None)  # The candidate's text scores will be added.
        if not (metadata := registry.load_pending_model(model_id)):
            store.run("score/forget", model_id=model_id)
            metadata = _train_text_model(
                job, store, ModelMetadata(model_id, stored_settings), model_directory, trials
            )
            registry.save_pending_model(metadata)
        (model_directory / CHECKPOINT).unlink(missing_ok=True)
        gc.collect()
        release_memory()
        n_encoded = create_text_model(job, store, metadata).update_scores()
        if settings.prior:
            metadata = replace(metadata, completeness=fit_blend(store, metadata, registry))
        (validation_ap, n_validation), (test_ap, n_test) = evaluate_splits(
            store, metadata, model_directory
        )
    metadata = replace(metadata, validation_ap=validation_ap, n_validation=n_validation)
    metadata = replace(metadata, test_ap=test_ap, n_test=n_test, trained_at=get_timestamp())
    registry.finish_training(metadata)
    return model_id, n_encoded


def _train_text_model(
    job: Job, store: Store, metadata: ModelMetadata, model_directory: Path, trials: int
) -> ModelMetadata:
    """First the side information, none of which has seen a test label, and then the network."""
    metadata = _add_relations_and_types(store, metadata, model_directory)
    learn_types(store, model_directory, metadata.model_settings.seed)
    freeze_corpus(store, model_directory)
    examples = TrainingSet(job, store, metadata)
    aliases = collect_aliases(job, store, metadata.relations, examples.mine_aliases())
    return create_text_model(job, store, replace(metadata, aliases=aliases)).train(examples, trials)


def _add_relations_and_types(
    store: Store, metadata: ModelMetadata, model_directory: Path
) -> ModelMetadata:
    model_settings = metadata.model_settings
    learned = list_trainable_signatures(store, min_examples=model_settings.min_examples)
    learned = adapt_signatures(store, learned, load_linker_config(model_directory))
    if not model_settings.signatures:
        learned = [row | {"head_types": [], "tail_types": []} for row in learned]
    types = store.fetch_column(read_sql("train/types"))
    return replace(metadata, signatures=learned, types=types if model_settings.types else [])
