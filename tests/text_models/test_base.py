from factmill.execution.job import Job
from factmill.layout import Layout
from factmill.settings import load_settings
from factmill.storage.registry import Registry
from factmill.text_models import base


def test_text_scores_are_recomputed_once_after_the_scoring_code_changes(trained, monkeypatch):
    layout = Layout(trained.path)
    job = Job(layout, load_settings(layout.settings))
    with job.open_store() as store:
        model = base.create_text_model(job, store, Registry(layout).get_live_model())
        assert model.update_scores() == 0
        score_count, passage_count = map(store.count_rows, ("text_scores", "scored"))
        monkeypatch.setattr(base, "get_code_fingerprint", lambda *_: "edited")
        assert [model.update_scores(), model.update_scores()] == [passage_count, 0]
        assert store.count_rows("text_scores") == score_count > 0
