"""Stage: rebuild facts.duckdb, and replace it by one atomic rename."""

import json
import shutil
from dataclasses import asdict, replace

import duckdb
import pyarrow as pa
import pyarrow.parquet as parquet

from factmill import __version__
from factmill.atomic import replace_atomically
from factmill.curation.judgements import mark_lines_published
from factmill.errors import InputError
from factmill.execution.code_fingerprint import get_code_fingerprint
from factmill.execution.job import Job
from factmill.execution.stage import define_stage
from factmill.scoring.rules import load_rules
from factmill.sql.connection import quote_path, replace_database
from factmill.sql.session import read_sql
from factmill.sql.store import Store, compute_digest, compute_file_digest
from factmill.storage.history import History, Run, get_timestamp
from factmill.storage.registry import ModelMetadata, Registry
from factmill.summary import LIKELY_SCORE
from factmill.tasks.facts.match_aliases import match_aliases
from factmill.tasks.facts.stage import gather_facts
from factmill.tasks.publish.compact import purge_deleted_text

STORAGE_VERSION = "v1.0.0"  # So that every DuckDB 1.x client can open the file.
CHANGES = pa.schema(
    {
        **dict.fromkeys(["run_id", "fact_id", "change"], pa.string()),
        **dict.fromkeys(["score", "previous_score"], pa.float64()),
        **dict.fromkeys(["head_id", "relation", "tail_id"], pa.string()),
        "in_kb": pa.bool_(),
        **dict.fromkeys(["status", "head", "tail", "valid_from", "valid_to"], pa.string()),
        "ended": pa.bool_(),
    }
)


@define_stage("publish", inputs=("match",))
def publish(job: Job, run: Run) -> Run:
    """The rename commits the run. Return the run as it was logged."""
    # These stages are skipped unless verdicts were recorded during the previous ones.
    gather_facts(job)
    match_aliases(job)
    history, registry = History(job.layout), Registry(job.layout)
    model = registry.get_live_model()
    target = job.layout.published
    with job.open_store() as store:
        counts = store.fetch_dict(read_sql("publish/counts"), likely_score=LIKELY_SCORE)
        run = replace(run, model_id=model.model_id if model else None, counts=counts | run.counts)

        def compute_fingerprint() -> str:
            files = [path.name for path in history.list_change_paths()]
            min_examples = job.settings.model.min_examples
            content = target.exists() and compute_file_digest(target)
            code = get_code_fingerprint(job.layout, __name__)
            return compute_digest(
                store.get_fingerprint("match"), min_examples, files, code, content
            )

        is_unchanged = store.get_fingerprint("publish") == compute_fingerprint()
        with replace_database(target) as temporary_path:
            if is_unchanged:
                shutil.copyfile(target, temporary_path)
            # The temporary file is discarded after a crash, so it needs no write-ahead log.
            store.execute(
                f"ATTACH {quote_path(temporary_path)} AS draft "
                f"(STORAGE_VERSION '{STORAGE_VERSION}', RECOVERY_MODE 'no_wal_writes')"
            )
            if not is_unchanged:
                _write_tables(job, store, run, model)
            run = replace(run, finished_at=get_timestamp())
            runs = [asdict(other) | other.counts for other in history.list_runs_including(run)]
            store.run(
                "publish/log",
                runs=json.dumps(runs),
                models=json.dumps(registry.list_model_rows()),
                run_id=run.run_id,
                factmill_version=__version__,
            )
            store.execute("CHECKPOINT draft; DETACH draft")
        mark_lines_published(job.layout, store.query("FROM kept_keys").fetchall(), run.run_id)
        history.save_run(run)
        store.execute("DELETE FROM legacy_documents")
        store.set_fingerprint("publish", compute_fingerprint())
    purge_deleted_text(job)
    return run


def _write_tables(job: Job, store: Store, run: Run, model: ModelMetadata | None) -> None:
    import pyarrow.dataset as dataset  # It imports pandas, which an idle run does not need.

    history = History(job.layout)

    def register_history() -> None:
        files = list(map(str, history.list_change_paths()))
        store.register_table("logged_changes", dataset.dataset(files, CHANGES, "parquet"))

    store.run("identities/macros")
    margin = job.settings.facts.rescore_margin
    try:
        register_history()
        result = store.query(read_sql("publish/changes"), run_id=run.run_id, margin=margin)
        changes = result.to_arrow_table().cast(CHANGES)
    except pa.ArrowException, duckdb.Error, OSError:
        _check_history_files(history)
        raise
    if len(changes):
        with replace_atomically(history.get_change_path(run.run_id)) as temporary_path:
            parquet.write_table(changes, temporary_path, compression="zstd")
    register_history()
    load_rules(store, Registry(job.layout).get_directory(model.model_id) if model else None)
    store.run(
        "publish/tables",
        learned=model.relations if model else [],
        min_examples=job.settings.model.min_examples,
    )
    store.run("publish/time")
    with store.connection.cursor() as cursor:  # USE affects only this cursor.
        cursor.execute("USE draft").execute(read_sql("publish/as_of"))


def _check_history_files(history: History) -> None:
    for path in history.list_change_paths():
        try:
            parquet.read_table(path)
        except (pa.ArrowException, OSError) as error:
            raise InputError(
                f"{path} is damaged ({str(error).splitlines()[0][-200:]})\nRestore it from a "
                "backup. If you delete it instead, the history loses that run's changes, and the "
                "next run logs again those that still hold. Verdicts are kept elsewhere."
            ) from None
