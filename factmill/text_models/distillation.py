"""Preparing the default model's training: templates, cue words and the teacher's labels."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import batched
from pathlib import Path

from factmill.errors import InputError
from factmill.execution.job import Job
from factmill.models.extractor.inputs import Passage
from factmill.scoring.relations import list_relations
from factmill.settings import Settings
from factmill.settings.presets import LARGE_VERIFIER, TEACHER, VERIFIER
from factmill.sql.session import read_sql
from factmill.sql.store import Store
from factmill.storage.registry import ModelMetadata
from factmill.text_models.training_set import TrainingSet
from factmill.verification.arguments import fit_argument_model
from factmill.verification.cache import TABLE, CachedVerifier
from factmill.verification.config import VerificationConfig
from factmill.verification.cues import list_related_cues
from factmill.verification.premises import Question
from factmill.verification.scoring import Relation
from factmill.verification.teaching import Teacher, compute_reader_weights, count_labels
from factmill.verification.template_choice import choose_templates

logger = logging.getLogger(__name__)

MAX_ARGUMENT_ENTITIES = 200_000
BATCH_SIZE = 256  # Questions between commits.


def can_teach(settings: Settings) -> bool:
    model = settings.model
    return bool(model.teacher) and model.reads_passages and settings.passages.language == "en"


def label_training_set(
    job: Job, examples: TrainingSet, metadata: ModelMetadata, model_directory: Path
) -> tuple[list[Passage], VerificationConfig]:
    """Return the passages to train on, and store the configuration in `model_directory`."""
    store, model_settings = examples.store, metadata.model_settings
    if not (verifier := _load_teacher(job, store, model_settings.teacher)):
        return [item.for_reader for item in examples.load_passages()], VerificationConfig()
    ask = partial(_ask_in_batches, verifier, store)
    passages = examples.load_passages(with_new_entities=True)
    if not passages:
        raise InputError("No passage names two entities whose types fit a relation.")
    rows = {row["relation"]: row for row in store.fetch_records("FROM relations")}
    weights = compute_reader_weights(
        count_labels([p.for_reader for p in passages]), metadata.relations
    )
    type_names = _find_modal_types(store, metadata.relations)
    templates = choose_templates(
        [rows[key] for key in metadata.relations], type_names, passages, ask
    )
    entities = store.query(read_sql("train/arguments"), limit=MAX_ARGUMENT_ENTITIES).fetchall()
    config = VerificationConfig(
        model_settings.effective_verifier, templates, arguments=fit_argument_model(entities)
    )
    relations = list_relations(store, metadata, config)[: len(metadata.relations)]
    config = replace(config, related_cues=_find_related_cues(job, relations))
    arguments = set(
        store.query(read_sql("train/kb_arguments"), relations=metadata.relations).fetchall()
    )
    teacher = Teacher(ask, config, relations, model_settings.seed)
    labelled, config = teacher.label_passages(passages, weights, arguments)
    if job.settings.model.verify and not job.settings.endpoint.url:
        config = _check_verifier(job, store, config, model_settings.teacher)
    config.save_to_directory(model_directory)
    return [passage for passage in labelled if passage.examples], config


def _find_related_cues(job: Job, relations: list[Relation]) -> dict[str, dict[str, float]]:
    from factmill.models.side.related_words import WordNeighbours

    model_settings = job.settings.model
    # A phrase encoder of the user's choice may have no transformer.
    name = (
        model_settings.encoder
        if model_settings.phrase_encoder
        else model_settings.similarity_encoder
    )
    find_nearest = WordNeighbours(job.locate_encoder(name)).find_nearest
    return {
        relation.relation: list_related_cues(relation.template, relation.names, find_nearest)
        for relation in relations
        if relation.template
    }


def _load_teacher(job: Job, store: Store, name: str) -> CachedVerifier | None:
    """A machine that has its own encoder and no network trains without the default teacher."""
    if not can_teach(job.settings):
        return None
    verifier = CachedVerifier(job, name, store.lookup)
    try:
        verifier.load_model()
    except InputError:
        if name != TEACHER:
            raise
        logger.warning(
            "%s cannot be loaded, so this model learns from the KB's triples alone and verifies "
            'nothing. Set model.teacher to a directory, or to "".',
            TEACHER,
        )
        return None
    return verifier


def _check_verifier(
    job: Job, store: Store, config: VerificationConfig, teacher: str
) -> VerificationConfig:
    """Fail before the reader is trained if the verifier cannot be loaded. The teacher replaces the
    default one."""
    try:
        if config.needs_verifier:
            CachedVerifier(job, config.verifier, store.lookup).load_model()
    except InputError:
        if config.verifier not in (VERIFIER, LARGE_VERIFIER):
            raise
        logger.warning("%s cannot be loaded, so %s is the verifier.", config.verifier, teacher)
        return replace(config, verifier=teacher)
    return config


def _ask_in_batches(
    verifier: CachedVerifier, store: Store, questions: Sequence[Question]
) -> list[float]:
    """The answers are committed as they come, so that an interrupted training repeats few."""
    logits: list[float] = []
    for batch in batched(questions, BATCH_SIZE, strict=False):
        logits += verifier(batch)
        store.append(TABLE, verifier.pop_new_answers())
    return logits


def _find_modal_types(store: Store, relations: list[str]) -> list[tuple[str, str]]:
    """Return each relation's commonest head type and tail type, or empty strings."""
    counts: Counter[tuple[str, str, str]] = Counter()
    for row in store.fetch_records(read_sql("train/signature_sides")):
        for type_name in row["types"]:
            counts[row["relation"], row["side"], type_name] += row["n_entities"]
    modal = {key[:2]: key[2] for key, _ in reversed(counts.most_common())}
    return [
        (modal.get((key, "head_types"), ""), modal.get((key, "tail_types"), ""))
        for key in relations
    ]
