import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pytest
from filelock import FileLock

from factmill import Workspace
from factmill.curation.verdicts import VerdictRequest, record_verdicts
from factmill.execution.job import Job
from factmill.layout import Layout
from factmill.settings import load_settings
from factmill.sql.reuse import open_store, reuse_stores
from factmill.sql.store import Store
from factmill.storage.registry import Registry
from factmill.tasks import pipeline

ROOT = Path(__file__).parent.parent
SCORE_TOLERANCE = 1e-4
LOG_TABLES = {"runs", "fact_changes", "about", "models"}
INGEST_STAGES = pipeline.get_stage_range(pipeline.ingest_kb, pipeline.ingest_corpus)
LINK_STAGES = [*INGEST_STAGES, pipeline.link]
SCORE_STAGES = [*pipeline.PREPARE, pipeline.score]


def build_once(tmp_path_factory, name, build):
    """Return a directory that `build(path)` has created, once for all xdist workers.

    With FACTMILL_TEST_CACHE set to a directory, it is also reused by later sessions.
    """
    parent = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        parent = parent.parent
    directory = Path(os.environ.get("FACTMILL_TEST_CACHE", parent), f"shared-{name}")
    with FileLock(directory.with_suffix(".lock")):
        if not (marker := directory.with_suffix(".done")).exists():
            shutil.rmtree(directory, ignore_errors=True)
            build(directory)
            marker.touch()
    return directory


@contextmanager
def bypass_prefect(runner=None):
    """Have the flows call their stages directly, or through `runner`, with no server."""
    from factmill.execution.stage import run_stage
    from factmill.flows import graph, retrain, stages, update

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(update, "update", update.update.fn)
        patch.setattr(retrain, "retrain", retrain.retrain.fn)
        patch.setattr(graph.TaskGraph, "run_task", staticmethod(runner or run_stage))
        patch.setattr(stages, "create_artifacts", lambda _summary: None)
        yield


def build_job(workspace, **options):
    layout = Layout(workspace.path)
    layout.private.mkdir(exist_ok=True)
    return Job(layout, load_settings(layout.settings), **options)


@cache
def _build_empty_store():
    """Return the bytes of a migrated working database."""
    with TemporaryDirectory() as directory:
        Store(path := Path(directory, "work.duckdb")).connection.close()
        return path.read_bytes()


@reuse_stores()
def run_stages(workspace, stages=pipeline.PREPARE, **options):
    """Run `stages` without publishing, and return the last one's result."""
    job = build_job(workspace, **options)
    if not job.layout.database.exists():
        job.layout.database.write_bytes(_build_empty_store())
    return [stage(job) for stage in stages][-1]


@reuse_stores()
def train_model(workspace):
    """Train a model and make it live, without a comparison or publishing. Return its directory."""
    model_id, _ = run_stages(workspace, [*pipeline.PREPARE, pipeline.train])
    (registry := Registry(Layout(workspace.path))).promote(model_id)
    return registry.get_directory(model_id)


def query_store(workspace, query, **parameters):
    """Query the working database, which has a stage's results before they are published."""
    with open_store(Layout(workspace.path).database) as store:
        return store.query(query, **parameters).fetchall()


def write_file(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8", newline="")


def create_small_workspace(root):
    files = {
        "kb/entities.csv": "id,name,type\nada,Ada Lovelace,person\nwill,William King,person\n"
        "london,London,city\nparis,Paris,city\n",
        "kb/relations.csv": "id,symmetric\nspouse,true\n",
        "kb/triples.csv": "head,relation,tail\nada,born_in,london\nwill,spouse,ada\n",
        "corpus/a.txt": "Ada Lovelace was born in London. She married William King.",
        "corpus/b.jsonl": '{"id": "b1", "text": "Ada Lovelace saw Paris."}\n',
    }
    for name, text in files.items():
        write_file(root / name, text)
    return Workspace(root)


def append_text(path, text):
    with path.open("a", encoding="utf-8", newline="") as file:
        file.write(text)


def format_json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@cache
def _get_memory_database():
    """Shared, because starting a DuckDB instance costs ten times as much as attaching a file."""
    return duckdb.connect(config={"python_enable_replacements": False, "threads": 1})


@contextmanager
def _attach_published(workspace):
    database = _get_memory_database()
    path = str(workspace.path / "facts.duckdb").replace("'", "''")
    database.execute(f"ATTACH '{path}' AS published (READ_ONLY)")
    try:
        with database.cursor() as cursor:
            yield cursor.execute("USE published")
    finally:
        database.execute("DETACH published")


def query_rows(workspace, query, *parameters):
    with _attach_published(workspace) as cursor:
        return cursor.execute(query, parameters).fetchall()


def read_tables(workspace):
    """Every published table but the logs."""
    with _attach_published(workspace) as cursor:
        names = {name for (name,) in cursor.execute("SHOW TABLES").fetchall()} - LOG_TABLES
        return {name: cursor.execute(f"FROM {name}").fetchall() for name in names}


def _format_exact_columns(row):
    return repr([value for value in row if not isinstance(value, float)])


def assert_tables_equal(left, right):
    """The same rows, with scores within the tolerance."""
    assert left.keys() == right.keys()
    for name in left:
        one, other = (
            sorted(left[name], key=_format_exact_columns),
            sorted(right[name], key=_format_exact_columns),
        )
        assert list(map(_format_exact_columns, one)) == list(map(_format_exact_columns, other)), (
            name
        )
        scores = [[v for row in side for v in row if isinstance(v, float)] for side in (one, other)]
        assert scores[0] == pytest.approx(scores[1], abs=SCORE_TOLERANCE), name


def accept_triples(workspace, triples):
    """Accept triples of ids in one session, where `Workspace.accept` opens one for each."""
    requests = [VerdictRequest(tuple(triple), "accepted") for triple in triples]
    record_verdicts(Layout(workspace.path), requests)


def copy_workspace(workspace, path):
    shutil.rmtree(path, ignore_errors=True)
    return type(workspace)(shutil.copytree(workspace.path, path))


def wait_until(condition, timeout_seconds=240, interval_seconds=0.3):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline, f"{condition} is false after {timeout_seconds} s."
        time.sleep(interval_seconds)


def build_serverless_environment(**extra):
    """An environment in which factmill starts a Prefect server of its own."""
    return {k: v for k, v in os.environ.items() if not k.startswith("PREFECT_API_")} | extra


def build_command(*arguments, module="factmill"):
    return [sys.executable, "-P", "-m", module, *map(str, arguments)]


def run_subprocess(*arguments, module="factmill", **options):
    line = build_command(*arguments, module=module)
    return subprocess.run(line, capture_output=True, text=True, check=False, **options)
