import shutil

import pytest
import transformers

from factmill import InputError
from factmill.models.extractor.pretrained import load_pretrained_encoder


@pytest.mark.parametrize(
    ("kind", "reason"),
    [("T5", "decoder"), ("XLNet", "positions"), ("Longformer", "window"), ("Albert", "share")],
)
def test_another_kind_of_network_is_refused(tmp_path, kind, reason):
    getattr(transformers, f"{kind}Config")().save_pretrained(tmp_path)
    with pytest.raises(InputError, match=f"cannot be used: .*{reason}"):
        load_pretrained_encoder(str(tmp_path))


def test_a_tokenizer_without_offsets_is_refused(tmp_path, tiny_encoder):
    for name in ("config.json", "model.safetensors"):
        shutil.copy(tiny_encoder / name, tmp_path)
    transformers.ByT5Tokenizer().save_pretrained(tmp_path)
    with pytest.raises(InputError, match="where each token stands"):
        load_pretrained_encoder(str(tmp_path))
