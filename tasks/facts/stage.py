"""Stage: facts and their evidence, from the scores and people's reviews."""

import json

from factmill.curation.judgements import check_published_lines
from factmill.curation.overlay import compute_reviews_digest, load_reviews
from factmill.execution.job import Job
from factmill.execution.stage import define_stage
from factmill.storage.registry import Registry
from factmill.summary import LIKELY_SCORE
from factmill.tasks.facts.dates import build_periods, read_dates

CONTEXT_CHARACTERS = 300  # Characters of evidence on each side of a mention, within its sentence.


@define_stage(
    "facts",
    inputs=("score",),
    fingerprint=lambda job, _: (compute_reviews_digest(job.layout), job.settings.facts),
    reset_script="facts/forget_excerpts",
)
def gather_facts(job: Job) -> None:
    settings, model = job.settings.facts, Registry(job.layout).get_live_model()
    check_published_lines(job.layout, allow_deletions=job.allow_deletions)
    reviews_hash = compute_reviews_digest(job.layout)
    parameters = {
        "model_id": model and model.model_id,
        "max_evidence": settings.max_evidence,
        "context_length": CONTEXT_CHARACTERS,
        "target": settings.target_precision,
        "likely_score": LIKELY_SCORE,
        "reviews_file": job.layout.reviews.name,
    }
    with job.open_store() as store:
        with store.transaction():
            judgements = load_reviews(store, job.layout)
            store.run("facts/support", min_score=settings.min_score)
        read_dates(job, store, model)
        with store.transaction():
            build_periods(store)
            store.run("facts/facts", **parameters)
            store.run("facts/evidence", **parameters)
            store.run("facts/judged_evidence", **parameters)
            if settings.auto_accept:
                store.run("facts/accept", **parameters)
            keys_by_file = judgements.get_line_keys()
            keys = [(name, key) for name in keys_by_file for key in keys_by_file[name]]
            faults = json.dumps(judgements.faults)
            store.run("facts/keep", faults=faults, keys=json.dumps(keys), **parameters)
            store.set_fingerprint("reviews", reviews_hash)
