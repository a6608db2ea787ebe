"""Stage: convert a model of workspace format 1 or 7. Its reader is kept, and its blend is refitted.

That needs the model's text scores for the workspace's corpus, so it cannot be a migration. Until
it has run, `try` gives the text score.
"""

import json

from factmill.curation.overlay import load_reviews
from factmill.execution.job import Job
from factmill.execution.stage import define_stage
from factmill.models.stored import translate_load_errors
from factmill.scoring.entity_types import freeze_corpus
from factmill.scoring.frozen import is_frozen
from factmill.storage.registry import ModelMetadata, Registry
from factmill.text_models.base import create_text_model

FORMAT_7_BLEND = "blend.json"
OLD_FILES = ["blend.safetensors", "blend-without-test.json", FORMAT_7_BLEND]


@define_stage("upgrade", inputs=("align",))
def upgrade_model(job: Job, metadata: ModelMetadata | None = None) -> int:
    """Convert `metadata`, by default the live model. Return how many passages were encoded."""
    registry = Registry(job.layout)
    if not (metadata := metadata or registry.get_live_model()):
        return 0
    model_directory = registry.get_directory(metadata.model_id)
    if not is_frozen(model_directory):
        with job.open_store() as store:
            store.set_fingerprint("score", None)  # Freezing overwrites `inferred_types`.
            freeze_corpus(store, model_directory)
    if not (old_paths := [path for name in OLD_FILES if (path := model_directory / name).exists()]):
        return 0
    from factmill.models.calibration.calibration import Estimate
    from factmill.scoring.blending import fit_blend

    verdict_shift = Estimate()
    if (path := model_directory / FORMAT_7_BLEND).exists():
        with translate_load_errors(path):
            verdict_shift = Estimate(*json.loads(path.read_bytes())["reviewed"]["new_level"])
    with job.open_store() as store:
        store.set_fingerprint("score", None)
        model = create_text_model(job, store, metadata)
        encoded_count = model.update_scores()
        load_reviews(store, job.layout)
        fit_blend(store, model.metadata, registry, verdict_shift)
    for path in old_paths:
        path.unlink()
    return encoded_count
