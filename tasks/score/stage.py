"""Stage: the live model's score for every candidate triple."""

from factmill.execution.job import Job
from factmill.execution.stage import define_stage
from factmill.scoring.relations import add_untrained_relations, list_relations
from factmill.settings.presets import LARGE_VERIFIER, VERIFIER
from factmill.sql.session import read_sql
from factmill.sql.store import Store, compute_digest
from factmill.storage.registry import ModelMetadata, Registry
from factmill.text_models.base import create_text_model
from factmill.verification.config import VerificationConfig


def _compute_fingerprint(job: Job, _store: Store) -> object:
    model, settings = Registry(job.layout).get_live_model(), job.settings.model
    budgets = list(map(settings.get_verifier_budget, (VERIFIER, LARGE_VERIFIER)))
    return model and model.model_id, settings.verify, settings.int8, budgets, job.settings.endpoint


@define_stage(
    "score",
    inputs=("align", "relink"),
    fingerprint=_compute_fingerprint,
    reset_script="score/forget_blend",
)
def score(job: Job) -> int:
    """Return how many passages were encoded."""
    registry = Registry(job.layout)
    model = registry.get_live_model()
    model_id = model.model_id if model else None
    with job.open_store() as store:
        model = model and add_untrained_relations(
            store, model, registry.get_directory(model.model_id)
        )
        with store.transaction():
            store.run("score/forget_others", model_id=model_id)
            _reset_stale_scores(store, model)
            store.execute("DELETE FROM templates")
            if model:
                _record_templates(store, model, registry)
        if not model:
            return 0
        from factmill.models.device import release_memory
        from factmill.scoring.blending import update_blend

        n_encoded = create_text_model(job, store, model).update_scores()
        release_memory()
        update_blend(store, model, registry.get_directory(model.model_id))
        return n_encoded


def _record_templates(store: Store, model: ModelMetadata, registry: Registry) -> None:
    config = VerificationConfig.from_directory(registry.get_directory(model.model_id))
    relations = list_relations(store, model, config) if config.verifier else []
    store.insert("templates", [relation[:2] for relation in relations if relation.template])


def _reset_stale_scores(store: Store, model: ModelMetadata | None) -> None:
    query = read_sql("score/shared_inputs")
    shared_inputs = model and store.fetch_records(query, learned=model.relations)
    rules = compute_digest(model and (model.model_id, model.trained_at), shared_inputs)
    if store.update_fingerprint("blend rules", rules):
        store.run("score/forget_blend")
