"""`try`: the live model's facts for one text, computed in a temporary store."""

import atexit
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from uuid import uuid4

from factmill.errors import InputError
from factmill.execution.job import Job
from factmill.explanation import ResultRow, highlight_mentions
from factmill.formats.text import escape_surrogates
from factmill.models.reuse import LoadedModels, reuse_models
from factmill.sql.reuse import reuse_stores
from factmill.sql.store import compute_digest
from factmill.storage.registry import Registry
from factmill.tasks.facts.stage import gather_facts
from factmill.tasks.ingest.corpus import ingest_corpus
from factmill.tasks.ingest.kb import ingest_kb
from factmill.tasks.pipeline import PREPARE, get_stage_range
from factmill.tasks.score.stage import score

COLUMNS = ["score", "head_id", "head", "relation", "tail_id", "tail", "in_kb", "evidence"]
FACTS_QUERY = """
    SELECT facts.*, evidence.* EXCLUDE (fact_id, score)
    FROM facts JOIN evidence USING (fact_id) WHERE rank = 1 ORDER BY facts.score DESC, fact_id
"""


@dataclass
class _Cache:
    """The store with the ingested KB, and the loaded models. The directory is deleted with it."""

    directory: TemporaryDirectory[str] = field(default_factory=TemporaryDirectory)
    models: LoadedModels = field(default_factory=dict)


_caches: dict[str, _Cache] = {}  # At most one: that of the last call which succeeded.
_lock = Lock()


def try_text(job: Job, text: str) -> tuple[list[ResultRow], list[str]]:
    """Return the facts and the linked names. A later call updates the store as a run would."""
    registry = Registry(job.layout)
    if not (metadata := registry.get_live_model()):
        raise InputError("There is no model yet. Type `factmill run`.")
    if not text.strip():
        raise InputError("The text is empty.")
    file_stats = (
        (path, path.stat()) for path in sorted(registry.get_directory(metadata.model_id).rglob("*"))
    )
    key = compute_digest(
        job.settings, [(str(path), stat.st_size, stat.st_mtime_ns) for path, stat in file_stats]
    )
    with _lock:
        cache = _caches.pop(key, None) or _Cache()
        _clear_caches()
        try:
            with reuse_models(cache.models), reuse_stores():
                result = _find_facts(job, text, Path(cache.directory.name))
        except BaseException:
            cache.directory.cleanup()
            raise
        _caches[key] = cache
    return result


@atexit.register
def _clear_caches() -> None:
    while _caches:
        _caches.popitem()[1].directory.cleanup()


def _find_facts(job: Job, text: str, directory: Path) -> tuple[list[ResultRow], list[str]]:
    (corpus := directory / "corpus").mkdir(exist_ok=True)
    (path := corpus / f"{uuid4().hex}.txt").write_bytes(escape_surrogates(text).encode("utf-8-sig"))
    layout = replace(job.layout, store=str(directory / "store"))
    settings = job.settings.model_copy(update={"corpus": str(corpus)})
    job = Job(layout, settings)
    for stage in PREPARE + get_stage_range(score, gather_facts):
        # The previous text is deleted. In later stages, the flag would accept lost verdicts.
        stage(replace(job, allow_deletions=stage in (ingest_kb, ingest_corpus)))
    path.unlink()
    with job.open_store() as store:
        rows = [
            row | {"evidence": highlight_mentions(row)} for row in store.fetch_records(FACTS_QUERY)
        ]
        names = store.query("SELECT text FROM spans ORDER BY start_char").fetchall()
    return [{name: row[name] for name in COLUMNS} for row in rows], [name for (name,) in names]
