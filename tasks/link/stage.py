"""Stage: mentions and passages, for the texts that are new or that a change of the KB touches."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from factmill.curation.id_map import load_identity_decisions
from factmill.curation.judgements import Judgements
from factmill.execution.job import Job
from factmill.execution.shards import map_batches
from factmill.execution.stage import define_stage
from factmill.progress import create_progress_bar
from factmill.sql.session import read_sql
from factmill.sql.store import BATCH_CHARACTERS, Store, compute_digest
from factmill.storage.discovery import MentionDetectionConfig
from factmill.storage.registry import Registry
from factmill.tasks.link import kb_view
from factmill.tasks.link.batch_linker import TABLES, BatchLinker
from factmill.tasks.link.kb_changes import apply_kb_changes, create_discovery_index
from factmill.tasks.link.mentions import LinkScope
from factmill.tasks.link.namesakes import assign_namesake_ids

BATCH_SIZE = 2000
TAGGING_COST = 8  # The divisor of the batch size when texts are also tagged.
ALIASES_PER_TEXT = 50  # Indexing so many costs about as much as looking up one text's names.
LOOKUPS = (*kb_view.TABLES, "content_decisions", "namesake_ids")


def load_detection_config(
    job: Job, model_id: str | None = None
) -> tuple[MentionDetectionConfig, Path]:
    """The arguments of `link` for a model, by default the live one."""
    registry = Registry(job.layout)
    if model_id is None and (live := registry.get_live_model()):
        model_id = live.model_id
    directory = registry.get_directory(model_id or "")
    config = MentionDetectionConfig.from_directory(directory) if model_id else None
    return config or MentionDetectionConfig(), directory


def _build_scope(
    job: Job, store: Store, discovery: MentionDetectionConfig | None, model_directory: Path | None
) -> LinkScope:
    if discovery is None or model_directory is None:
        discovery, model_directory = load_detection_config(job)
    discovery = discovery.apply_settings(job.settings)
    return LinkScope(
        discovery, model_directory, list_value_kinds(store) if discovery.values else ()
    )


def _hash_rules(job: Job, scope: LinkScope) -> str:
    # `values` affects linking only through `value_kinds`.
    discovery = replace(scope.discovery, values=False)
    settings = job.settings
    is_int8 = bool(discovery.recogniser) and settings.model.int8
    return compute_digest(
        settings.passages, settings.linking, discovery, scope.value_kinds, is_int8
    )


def _compute_fingerprint(
    job: Job,
    store: Store,
    discovery: MentionDetectionConfig | None = None,
    model_directory: Path | None = None,
) -> object:
    scope = _build_scope(job, store, discovery, model_directory)
    return _hash_rules(job, scope), Judgements.read(job.layout).decisions


@define_stage(
    "link", inputs=("kb", "corpus"), fingerprint=_compute_fingerprint, reset_script="link/forget_kb"
)
def link(
    job: Job, discovery: MentionDetectionConfig | None = None, model_directory: Path | None = None
) -> None:
    """By default, link as the live model does. With no model, only the KB's names are linked."""
    with job.open_store() as store:
        scope = _build_scope(job, store, discovery, model_directory)
        decisions = load_identity_decisions(store, job.layout)
        _link_stale_documents(job, store, scope)
        # Decisions are anchored to mentions, whose entity ids linking may have changed.
        if load_identity_decisions(store, job.layout) != decisions:
            _link_stale_documents(job, store, scope)


def list_value_kinds(store: Store) -> tuple[str, ...]:
    return tuple(store.fetch_column(read_sql("link/value_kinds")))


def _link_stale_documents(job: Job, store: Store, scope: LinkScope) -> None:
    _unlink_stale_documents(job, store, scope, _hash_rules(job, scope))
    _link_pending_documents(job, store, scope)
    with store.transaction():
        assign_namesake_ids(store)
        if has_changed_namesakes := store.count_rows("stale_contents") > 0:
            store.run("link/pending")
    if has_changed_namesakes:
        _link_pending_documents(job, store, scope)
    with store.transaction():
        store.run("link/finish")


def _unlink_stale_documents(job: Job, store: Store, scope: LinkScope, rules: str) -> None:
    language, discovery = job.settings.passages.language, scope.discovery
    has_dates = "date" in scope.value_kinds
    with store.transaction():
        if store.update_fingerprint("link index", compute_digest(language)):
            store.run("link/forget_kb")
        if store.update_fingerprint("link rules", rules):
            store.run("link/forget_texts")
        store.run("link/context", with_titles=discovery.pronouns, with_dates=has_dates)
        if store.update_fingerprint("link kb", compute_digest(store.get_fingerprint("kb"))):
            apply_kb_changes(store, language, discovery)
        if discovery.tagger or discovery.recogniser:
            create_discovery_index(store, language)
        store.run("link/pending")


def _link_pending_documents(job: Job, store: Store, scope: LinkScope) -> None:
    if not (total := store.count_rows("to_link")):
        return
    preload = store.count_rows("aliases") <= min(kb_view.MAX_CACHED_ROWS, ALIASES_PER_TEXT * total)
    schemas = {name: store.get_schema(name) for name in TABLES}
    initialize = partial(BatchLinker, job, scope, schemas, preload=preload)
    batch_size = _compute_batch_size(store, scope.discovery)
    batches = store.iter_batches("to_link", batch_size)
    with create_progress_bar("Linking", total, "documents") as bar:
        for tables in map_batches(job, initialize, batches, store.lookup, LOOKUPS):
            with store.transaction():
                for name, rows in tables.items():
                    store.append(name, rows)
                store.run("link/keep_passages")
            bar.update(len(tables["linked"]))


def _compute_batch_size(store: Store, discovery: MentionDetectionConfig) -> int:
    """The batch size decreases with the mean text length."""
    mean_length = store.fetch_value("SELECT avg(strlen(text)) FROM to_link") or 1
    batch_size = min(BATCH_SIZE, BATCH_CHARACTERS / mean_length)
    return max(
        int(batch_size / (TAGGING_COST if discovery.tagger or discovery.recogniser else 1)), 1
    )
