"""`check`: input errors, trainable relations and the estimated run time."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from factmill.connectors.base import UnreachableError
from factmill.curation.overlay import list_judgement_problems
from factmill.errors import InputError
from factmill.execution.job import Job
from factmill.layout import Layout
from factmill.operations.check_notes import get_templates, list_notes
from factmill.report import Report
from factmill.settings import Settings, load_settings
from factmill.sql.session import read_sql
from factmill.sql.store import Store
from factmill.storage.registry import Registry
from factmill.tasks.align.stage import diagnose_untrainable, link_values
from factmill.tasks.ingest.staging import format_problem
from factmill.tasks.pipeline import PREPARE
from factmill.text_models.base import get_model_class


def check_workspace(layout: Layout) -> Report:
    """Return the report, without publishing. The next run reuses its ingestion and linking."""
    try:
        settings = load_settings(layout.settings)
    except InputError as error:
        # The default paths may not be the user's, so the store must not ingest them.
        with TemporaryDirectory() as directory:
            temporary_layout = replace(layout, store=str(Path(directory, "store")))
            return _build_report(Job(temporary_layout, Settings()), [str(error)])
    return _build_report(Job(layout, settings), [])


def _build_report(job: Job, problems: list[str]) -> Report:
    layout = job.layout
    for stage in PREPARE:
        # The stages that read the user's files all run, so that every problem is reported at once.
        if problems and set(stage.inputs) - {"forget"}:
            break
        try:
            stage(job)
        except (InputError, UnreachableError) as error:
            problems.append(str(error))
    if problems:
        with job.open_store() as store:
            return Report(problems + _list_skipped_records(layout, store, "unreadable"))
    reason = diagnose_untrainable(job)
    if not Registry(layout).get_live_model():
        link_values(job)  # So that their triples count as aligned.
    with job.open_store() as store:
        skipped_records = _list_skipped_records(layout, store, "skipped_input")
        seconds = None
        if not (reason or Registry(layout).get_live_model()):
            try:
                job = job.adapt_to_device()
                job.settings.model.validate_for_training()
                seconds = get_model_class(job.settings.model).estimate_run_seconds(job, store)
            except InputError as error:
                problems.append(str(error))
        templates, min_examples = get_templates(store), job.settings.model.min_examples
        relations = store.query(read_sql("check/relations"), min_examples=min_examples).fetchall()
        return Report(
            problems=problems + skipped_records + ([reason] if reason else []),
            counts=store.fetch_records(read_sql("check/counts"))[0],
            most_matched=store.query(read_sql("check/most_matched")).fetchall(),
            most_ambiguous=store.query(read_sql("check/most_ambiguous")).fetchall(),
            doubtful_links=store.query(read_sql("check/doubtful_links")).fetchall(),
            dropped_spans=store.query(read_sql("check/dropped_spans")).fetchall(),
            relations=[(*row, templates[row[0]]) for row in relations],
            notes=list_notes(job, store),
            first_run_seconds=seconds,
        )


def _list_skipped_records(layout: Layout, store: Store, table: str) -> list[str]:
    query = "SELECT path, line, reason FROM query_table($table) ORDER BY source, path, line"
    rows = store.query(query, table=table).fetchall()
    linked_store = store if table == "skipped_input" else None
    return [format_problem(*row) for row in rows] + list_judgement_problems(layout, linked_store)
