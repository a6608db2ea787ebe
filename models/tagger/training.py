"""Training a tagger, and keeping it only if it finds unseen names."""

import logging
import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from factmill.models.tagger.calibration import calibrate_config, validate_tagger
from factmill.models.tagger.false_negative_filter import find_probable_names
from factmill.models.tagger.plan import AnnotatedText, build_tagger_spec
from factmill.models.tagger.tagger import Tagger, TaggerConfig
from factmill.models.training.loop import fit_network

logger = logging.getLogger(__name__)

LAYERS = 3
HELD_OUT_INTERVAL = 6
MIN_NAMES = 50  # Distinct ones, to train on.
MIN_NEW_NAMES, MIN_RECALL = 10, 0.3
INT8_SAMPLE_SIZE = 16
UNSEEN_NAME = "Zorvanti"


def train_tagger(
    pretrained: tuple[Any, Any],
    texts: Sequence[AnnotatedText],
    directory: Path,
    device: torch.device,
    seed: int,
    expected_kb_recall: float = 0.0,
    *,
    int8: bool = True,
) -> TaggerConfig | None:
    """Return None if no tagger was stored in `directory`. `expected_kb_recall`, from 0 to 1, is
    the KB's recall of the names in later texts, relative to its recall in `texts`."""
    held_out = texts[::HELD_OUT_INTERVAL]
    training = [text for index, text in enumerate(texts) if index % HELD_OUT_INTERVAL]
    training_names = {(text[n.start : n.end], n.type) for text, names in training for n in names}
    if len(training_names) < MIN_NAMES:
        logger.info("No tagger is trained: the documents have fewer than %d KB names.", MIN_NAMES)
        return None
    if (tokenizer := pretrained[1]).unk_token_id in tokenizer(UNSEEN_NAME)["input_ids"]:
        logger.info("No tagger is trained: the encoder maps unseen names to its unknown token.")
        return None
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        tagger = Tagger(*pretrained, _build_config(training_names)).to(device)
    tagger.encoder.move_to_device(device, training=True)
    spec = build_tagger_spec(tagger, training, find_probable_names(tagger, training), seed)
    fit_network(tagger, spec, checkpoint=None, title="Training the tagger")
    directory.mkdir(exist_ok=True)
    tagger.save_to_directory(directory)
    if int8:
        tagger.store_int8_copy(directory, [example.text for example in held_out[:INT8_SAMPLE_SIZE]])
    tagger = Tagger.from_directory(directory, device)  # Calibrate the copy that linking will load.
    result = validate_tagger(tagger, held_out, {name.lower() for name, _ in training_names})
    name_count, recall = result.name_count, result.recall
    logger.info("The tagger finds %.0f%% of %d held-out names.", 100 * recall, name_count)
    if name_count < MIN_NEW_NAMES or recall < MIN_RECALL:
        logger.info("The tagger is discarded: its held-out recall or name count is too low.")
        shutil.rmtree(directory)
        return None
    tagger.config = calibrate_config(tagger.config, result, expected_kb_recall)
    tagger.config.save_to_directory(directory)
    return tagger.config


def _build_config(names: set[tuple[str, str]]) -> TaggerConfig:
    counts = Counter(type_name for _, type_name in names)
    lower = Counter(type_name for name, type_name in names if name.islower())
    common_types = (type_name for type_name in lower if 3 * lower[type_name] > counts[type_name])
    return TaggerConfig(sorted(counts), sorted(common_types))
