import pytest

from factmill import InputError
from factmill.settings.model import ModelSettings
from factmill.settings.presets import PRESETS, READERS
from factmill.text_models.base import TextModel, get_model_class


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("loss", "softmax"), ("pooling", "mean"), ("optimiser", "sgd"), ("batch_size", 8)],
        *[("aliases", True), ("dense", [8]), ("activations", ["relu"]), ("dropout", [0.1])],
        *[("max_bags", 9), ("word_vectors", "a"), ("parser", "a"), ("fine_tune", True)],
        ("paper_filters", True),
    ],
)
def test_default_model_rejects_sentence_reader_settings(name, value):
    with pytest.raises(InputError, match=f"{name}: for sentence readers only"):
        ModelSettings(**{name: value}).validate_for_training()


def test_explicit_defaults_are_accepted():
    assert ModelSettings(**ModelSettings().model_dump()).validate_for_training() is None


def test_only_the_passage_models_filter_by_type():
    filtering = {name for name in PRESETS if ModelSettings(name=name).signatures}
    assert filtering == {"default", "large"}


def test_every_reader_has_its_class():
    classes = [get_model_class(ModelSettings(reader=reader)) for reader in READERS]
    assert all(issubclass(model_class, TextModel) for model_class in classes)
