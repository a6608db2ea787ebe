"""Training the default model."""

import logging

import torch

from factmill.models.device import choose_device, get_precision
from factmill.models.extractor.plan import build_reader_spec
from factmill.models.extractor.pretrained import load_pretrained_encoder
from factmill.models.extractor.reader import Reader
from factmill.models.training.loop import fit_network
from factmill.storage.registry import CHECKPOINT
from factmill.text_models.base import TextModel
from factmill.text_models.distillation import label_training_set
from factmill.text_models.training_set import TrainingSet

logger = logging.getLogger(__name__)

INT8_SAMPLE = 32


def train_reader(model: TextModel, examples: TrainingSet) -> None:
    job, metadata, model_directory = model.job, model.metadata, model.directory
    passages, config = label_training_set(job, examples, metadata, model_directory)
    model_settings = metadata.model_settings
    device = choose_device(job.settings.device)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(model_settings.seed)
        pretrained = load_pretrained_encoder(
            job.locate_encoder(model_settings.encoder), model_settings.layers
        )
        reader = Reader(
            *pretrained, n_types=len(metadata.types), n_relations=len(metadata.relations)
        )
    device_label = f"{device}, {str(get_precision(device)).removeprefix('torch.')}"
    logger.info(
        "Training model %s on %s passages (%s).", metadata.model_id, len(passages), device_label
    )
    spec = build_reader_spec(
        reader.move_to_device(device, training=True),
        passages,
        epochs=model_settings.epochs,
        learning_rate=model_settings.learning_rate,
        seed=model_settings.seed,
        english=job.settings.passages.language == "en",
        is_distilled=not config.is_kb_consistent,
    )
    fit_network(reader, spec, checkpoint=model_directory / CHECKPOINT, title="Training the reader")
    reader.save_to_directory(model_directory)
    if model_settings.int8:
        reader.store_int8_copy(model_directory, passages[:INT8_SAMPLE])
