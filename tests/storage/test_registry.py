import json
import os

import pytest
import torch
from safetensors.torch import save_file

from factmill import FactmillError
from factmill.layout import Layout
from factmill.storage.registry import ModelMetadata, Registry

TEXT = "Gordon Moore founded Intel."


def get_model_path(workspace, name):
    (path,) = workspace.path.glob(f".factmill/models/*/{name}")
    return path


def test_model_loads_with_outdated_settings(trained):
    before, path = trained.try_text(TEXT), get_model_path(trained, "model.json")
    card = json.loads(path.read_text())
    card["settings"] |= {"since_renamed": 1, "name": "since-dropped", "batch_size": 0}
    del card["settings"]["max_bags"]
    path.write_text(json.dumps(card | {"since_dropped": 1}))
    assert len(before)
    assert trained.try_text(TEXT).equals(before)


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o007, 0o660), (0o077, 0o600)])
def test_weights_follow_the_umask(tmp_path, umask, mode):
    registry, before = Registry(Layout(tmp_path)), os.umask(umask)
    try:
        model_id = registry.begin_training("abc")
        (directory := registry.get_directory(model_id) / "phrases").mkdir()
        save_file({"weight": torch.zeros(1)}, directory / "model.safetensors")
        registry.finish_training(ModelMetadata(model_id, {}))
    finally:
        os.umask(before)
    assert (directory / "model.safetensors").stat().st_mode & 0o777 == mode


@pytest.mark.parametrize(
    "name",
    ["encoder.int8.onnx", "reader.safetensors", "model.json", "config.json", "tokenizer.json"],
)
def test_truncated_model_file_is_named_in_the_error(trained, name):
    path = get_model_path(trained, name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(FactmillError, match=f"{name} is damaged"):
        trained.try_text(TEXT)
