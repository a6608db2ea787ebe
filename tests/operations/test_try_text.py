from pathlib import Path

from factmill.models import quantising
from factmill.operations import try_text
from tests.helpers import append_text

TEXT = "Gordon Moore founded Intel."


def test_later_calls_reuse_models_and_equal_a_first_call(trained, monkeypatch):
    trained.try_text("Sergey Brin founded Google. Gordon Moore died in Hawaii.")
    (cache,) = try_text._caches.values()
    with monkeypatch.context() as patch:
        patch.delattr(quantising.onnxruntime, "InferenceSession")
        patch.delattr("factmill.tasks.ingest.kb.build_kb")
        reused = trained.try_text(TEXT)
    try_text._clear_caches()
    assert not Path(cache.directory.name).exists()
    expected = trained.try_text(TEXT)
    assert len(expected)
    assert reused.equals(expected)
    assert reused.attrs == expected.attrs

    append_text(trained.path / "kb/entities.csv", "fog,morning fog,city\n")
    assert "morning fog" in trained.try_text("Gordon Moore saw morning fog.").attrs["names"]
