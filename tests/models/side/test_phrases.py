import numpy as np

from factmill.models.device import CPU
from factmill.models.side import phrases
from factmill.models.side.embedding import embed, load_checkpoint
from factmill.settings.presets import MINILM

TEXTS = ["liver injury", "kidney failure", "", "word " * 600]


def test_in_8_bits_vectors_are_close_and_invariant_to_the_batch(tmp_path):
    phrases.store_phrase_encoder(MINILM, tmp_path, int8=True)
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 25e6
    embed_int8 = phrases.load_phrase_encoder(tmp_path, CPU)
    actual, exact = embed_int8(TEXTS), embed(load_checkpoint(MINILM), TEXTS[:2])
    assert (actual[:2] * exact).sum(1).min() > 0.97
    assert np.array_equal(actual[1], embed_int8(TEXTS[1:2])[0])


def test_encoder_with_high_int8_error_is_stored_unquantised(tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(phrases, "MIN_COSINE", 2)
    phrases.store_phrase_encoder(str(tiny_encoder), tmp_path, int8=True)
    actual = phrases.load_phrase_encoder(tmp_path, CPU)(TEXTS[:2])
    assert np.allclose(actual, embed(load_checkpoint(str(tiny_encoder)), TEXTS[:2]), atol=0.01)
