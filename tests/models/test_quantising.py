import huggingface_hub

from factmill.models.quantising import prepare_cached_export


def test_export_runs_once_for_each_version_and_a_failure_is_not_cached(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub, "cached_assets_path", lambda *_: tmp_path)
    calls = []

    def export(directory):
        calls.append(directory)
        (directory / "graph").write_text(str(len(calls)))
        return len(calls) > 1

    assert prepare_cached_export("name", "1", export) is None
    assert not list(tmp_path.iterdir())
    directories = [prepare_cached_export("name", version, export) for version in "112"]
    assert [(directory / "graph").read_text() for directory in directories] == ["2", "2", "3"]
