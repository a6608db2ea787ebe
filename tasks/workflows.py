"""The workflows of `run` and `train`, without Prefect. The flows pass a runner that makes tasks."""

from dataclasses import replace

from factmill.curation.judgements import check_published_lines
from factmill.execution.job import Job
from factmill.execution.stage import StageRunner, is_stale, run_stage
from factmill.sql.reuse import close_idle_stores, reuse_stores
from factmill.storage.history import Run
from factmill.summary import Summary
from factmill.tasks import pipeline
from factmill.tasks.align.stage import diagnose_untrainable
from factmill.tasks.ingest.corpus import ingest_corpus
from factmill.tasks.ingest.kb import ingest_kb
from factmill.tasks.link.kb_changes import create_discovery_index
from factmill.tasks.publish.stage import publish
from factmill.tasks.publish.summarise import summarise_run
from factmill.tasks.publish.write_back import write_back
from factmill.tasks.score.stage import score
from factmill.tasks.train.promote import promote_if_no_worse, resolve_live_model_name
from factmill.tasks.train.stage import train
from factmill.tasks.upgrade.stage import upgrade_model


@reuse_stores()
def run_update(
    job: Job,
    run: Run,
    runner: StageRunner = run_stage,
    *,
    may_train: bool = True,
    rebuild: bool = False,
    model: str | None = None,
) -> tuple[Run, Summary]:
    """Publish the tables for the current inputs. Train only if there is no model."""
    run = _run_preparation(job, run, runner, rebuild=rebuild)
    if live_name := resolve_live_model_name(job):
        if model not in (None, live_name):
            hint = f"The live model is {live_name}. To try {model}: factmill train --model {model}"
            run = replace(run, message=hint)
    elif may_train:
        run = _train_and_promote(job, run, runner)
    else:
        run = replace(run, message=diagnose_untrainable(job))
    return _score_and_publish(job, run, runner)


@reuse_stores()
def run_retraining(
    job: Job, run: Run, runner: StageRunner = run_stage, *, trials: int = 0
) -> tuple[Run, Summary]:
    run = _run_preparation(job, run, runner)
    return _score_and_publish(job, _train_and_promote(job, run, runner, trials), runner)


def is_up_to_date(job: Job) -> bool:
    """A dry run. It ingests changed files, since only reading them shows whether they changed."""
    check_published_lines(job.layout, allow_deletions=False)
    for stage in pipeline.get_stage_range(ingest_kb, ingest_corpus):
        run_stage(stage, job)
    return not any(is_stale(stage, job) for stage in pipeline.STAGES)


def publish_run(job: Job, run: Run, runner: StageRunner = run_stage) -> tuple[Run, Summary]:
    """A run that has failed to train still publishes, and keeps its status."""
    run = runner(publish, job, run if run.status == "failed" else replace(run, status="completed"))
    summary = summarise_run(job, run)
    if job.settings.write_back.database and (problem := runner(write_back, job)):
        summary = replace(summary, notes=[*summary.notes, problem])
    return run, summary


def _score_and_publish(job: Job, run: Run, runner: StageRunner) -> tuple[Run, Summary]:
    results = {stage: runner(stage, job) for stage in pipeline.APPLY}
    return publish_run(job, _add_encoded_count(run, results[score] or 0), runner)


def _run_preparation(job: Job, run: Run, runner: StageRunner, *, rebuild: bool = False) -> Run:
    check_published_lines(job.layout, allow_deletions=job.allow_deletions)
    for stage in [pipeline.forget] * rebuild + pipeline.PREPARE:
        runner(stage, job)
    return _add_encoded_count(run, runner(upgrade_model, job))


def _train_and_promote(job: Job, run: Run, runner: StageRunner, trials: int = 0) -> Run:
    """If no model can be trained, the returned run has failed, and its message says why."""
    if reason := diagnose_untrainable(job):
        return replace(run, status="failed", message=reason)
    with job.open_store() as store, store.transaction():
        create_discovery_index(store, job.settings.passages.language)
    close_idle_stores()  # Frees DuckDB's buffers for training.
    model_id, encoded_count = runner(train, job, trials)
    outcome = runner(promote_if_no_worse, job, model_id)
    return _add_encoded_count(replace(run, message=outcome), encoded_count)


def _add_encoded_count(run: Run, passage_count: int) -> Run:
    return replace(run, counts={"n_encoded": run.counts.get("n_encoded", 0) + passage_count})
