"""Stage: decide whether a candidate replaces the live model."""

from factmill.evaluation.ranking import evaluate_splits
from factmill.execution.job import Job
from factmill.execution.stage import define_stage
from factmill.storage.registry import Registry
from factmill.text_models.base import create_text_model


@define_stage("promote", inputs=("train",))
def promote_if_no_worse(job: Job, model_id: str) -> str | None:
    """Compare on the current test slice, which is held out from both models."""
    registry = Registry(job.layout)
    candidate = next(
        metadata for metadata in registry.list_models() if metadata.model_id == model_id
    )
    message, is_promoted = None, True
    if live := registry.get_live_model():
        with job.open_store() as store:
            create_text_model(job, store, live).update_scores()
            _, (live_ap, n_test) = evaluate_splits(
                store, live, registry.get_directory(live.model_id)
            )
        if live_ap is None or candidate.test_ap is None:
            message = f"Model {model_id} is live. No test triple aligns, so it was not compared."
        else:
            is_promoted = candidate.test_ap >= live_ap - 1e-9
            message = (
                f"Model {model_id} is {'live' if is_promoted else 'not promoted'}: its average "
                f"precision on {n_test:,} test triples is {candidate.test_ap:.3f}, against "
                f"{live_ap:.3f} for {live.model_id}."
            )
    if is_promoted:
        registry.promote(model_id)
    registry.prune_models(job.settings.model.keep)
    return message


def resolve_live_model_name(job: Job) -> str | None:
    """A first model that was finished just before a kill is made live here."""
    registry = Registry(job.layout)
    if not registry.get_live_model() and (stored_models := registry.list_models()):
        registry.promote(stored_models[-1].model_id)
    return live.settings["name"] if (live := registry.get_live_model()) else None
