"""Stage: the KB's files, or its database, into the store."""

import logging
from pathlib import Path
from uuid import uuid4

from factmill.connectors.addresses import Address, resolve_address
from factmill.errors import InputError
from factmill.execution.code_fingerprint import get_code_fingerprint
from factmill.execution.job import Job
from factmill.execution.stage import define_stage
from factmill.formats.files import split_file_name
from factmill.formats.kb.directory import SUFFIXES, KbFile, list_kb_files
from factmill.formats.text import use_code_page
from factmill.settings import Settings
from factmill.sql.store import Store, compute_digest, compute_file_digest
from factmill.storage.history import History
from factmill.tasks.ingest.accepted_entities import (
    add_accepted_entities,
    are_accepted_entities_stale,
    read_accepted_entities,
)
from factmill.tasks.ingest.staging import (
    StagingLoader,
    format_first_problems,
    format_names,
    reject_mass_deletion,
)
from factmill.tasks.ingest.values import read_values

logger = logging.getLogger(__name__)

SOURCE = "kb"
ENTITY_KINDS = ["entities", "node"]
PROPERTIES_WITH_TEXT = """
    SELECT DISTINCT cells[2] FROM kb_records
    ANTI JOIN value_cells ON relation = cells[2] AND cell = cells[3]
    WHERE kind = 'literal' ORDER BY ALL
"""


@define_stage(SOURCE, inputs=("forget",))
def ingest_kb(job: Job) -> None:
    root = resolve_address("kb", job.layout, job.settings) or job.layout.resolve_path(
        job.settings.kb
    )
    files = _list_files(root, job.settings) if isinstance(root, Path) else []
    with job.open_store() as store, use_code_page(job.settings.passages.code_page):
        rules = compute_digest(
            get_code_fingerprint(job.layout, __name__),
            _compute_rules_fingerprint(job.settings, files),
        )
        loader = StagingLoader(store, SOURCE, rules, allow_deletions=job.allow_deletions)
        for file in files:
            _load_file(loader, file)
        if isinstance(root, Address):
            loader.load_database(job, root)
        changed = loader.finish_loading()
        if loader.header_errors:
            rows = format_first_problems(store, "new_unreadable", SOURCE, rows_only=True)
            raise InputError("\n".join(loader.header_errors) + rows)
        accepted = read_accepted_entities(job.layout)
        if (
            changed
            or store.get_fingerprint(SOURCE) is None
            or are_accepted_entities_stale(store, accepted)
        ):
            with store.transaction():
                had_entities = _has_records(store, ENTITY_KINDS)
                store.run("ingest/sync")
                if isinstance(root, Path):
                    _check_files(job, store, root, files, had_entities=had_entities)
                elif (
                    had_entities
                    and not _has_records(store, ENTITY_KINDS)
                    and not job.allow_deletions
                ):
                    raise InputError(
                        f"The KB {root} no longer lists entities. Nothing was changed. If the "
                        "triples hold names, type `factmill run --allow-deletions`."
                    )
                build_kb(store, job.settings, accepted)
                _reject_empty_kb(job, store, root)
                reject_mass_deletion(job, store, "triples")
                store.set_fingerprint(SOURCE, uuid4().hex)


def build_kb(store: Store, settings: Settings, accepted_entities: str = "[]") -> None:
    """Build the KB's tables from `records`."""
    store.run("ingest/redirects")
    read_values(store, settings)
    add_accepted_entities(store, accepted_entities)
    store.run("ingest/kb")
    store.run("ingest/kb_periods")
    if unused := store.fetch_column(PROPERTIES_WITH_TEXT):
        logger.warning(
            "Text that is no name, date or number is left out of %s.", format_names(unused)
        )


def _list_files(root: Path, settings: Settings) -> list[KbFile]:
    if not root.exists():
        raise InputError(
            f"The KB {root} does not exist. Type `factmill init` to make a workspace, or set kb "
            "in factmill.toml."
        )
    files = list_kb_files(root, settings)
    if all(file.holds_triples is False and "relations" not in file.tables for file in files):
        raise InputError(_format_no_triples_error(root, files))
    return files


def _compute_rules_fingerprint(settings: Settings, files: list[KbFile]) -> str:
    """Hash every input of the file parsers, except the files' content."""
    # A DuckDB file's latest changes may be in its write-ahead log.
    logs = [
        compute_file_digest(log) for file in files if (log := Path(f"{file.path}.wal")).exists()
    ]
    language = settings.passages.language, settings.passages.code_page
    tables = sorted({file.tables for file in files if file.tables})
    return compute_digest(
        settings.graph, settings.kb_table, settings.columns, language, tables, logs
    )


def _load_file(loader: StagingLoader, file: KbFile) -> None:
    if not isinstance(file.read, str):
        loader.load_file(file.name, file.path, file.read)
        return
    # The partitions of a now empty directory count as unreadable, not as deleted.
    parts = [name for name in loader.unseen if name.startswith(f"{file.name}/")]
    for name in parts or [file.name]:
        loader.mark_file_unreadable(name, file.read)


def _format_no_triples_error(root: Path, files: list[KbFile]) -> str:
    file_names = format_names([file.name for file in files])
    return (
        f"{root}: triples.csv is missing, and no other file holds triples. It needs the columns "
        f"head, relation, tail. The files here are: {file_names}. "
        f"The kinds of file that a KB can have are {', '.join(SUFFIXES)}."
    )


def _has_records(store: Store, kinds: list[str]) -> bool:
    return bool(
        store.fetch_value("SELECT 1 FROM records WHERE kind IN $kinds LIMIT 1", kinds=kinds)
    )


def _has_published_triples(job: Job) -> bool:
    return any(run.counts.get("n_triples") for run in History(job.layout).read_runs())


def _is_schema_only(job: Job, store: Store) -> bool:
    """Whether the KB lists relations and no triples, with no sign that other records are lost."""
    kinds = store.fetch_value("SELECT list(DISTINCT kind) FROM records WHERE source = $s", s=SOURCE)
    has_unreadable_file = store.fetch_value(
        "SELECT 1 FROM unreadable WHERE source = $s AND line IS NULL LIMIT 1", s=SOURCE
    )
    return (
        set(kinds or ()) - {"blocked", "entities", "aliases", "qualifiers"} == {"relations"}
        and not has_unreadable_file
        and not _has_published_triples(job)
    )


def _check_files(
    job: Job, store: Store, root: Path, files: list[KbFile], *, had_entities: bool
) -> None:
    has_triples = any(file.holds_triples for file in files) or _has_records(store, ["triples"])
    if not has_triples and not _is_schema_only(job, store):
        raise InputError(
            _format_no_triples_error(root, files)
            + format_first_problems(store, "unreadable", SOURCE)
        )
    if not _has_records(store, ENTITY_KINDS):
        _validate_name_only_kb(store, root, had_entities=had_entities and root.is_dir())


def _validate_name_only_kb(store: Store, root: Path, *, had_entities: bool) -> None:
    """Allow names in place of ids only if the KB has no missing or unreadable entity list."""
    unreadable = store.query("SELECT path FROM unreadable WHERE source = $source", source=SOURCE)
    if had_entities or any(
        split_file_name(Path(name))[0] == "entities" for (name,) in unreadable.fetchall()
    ):
        raise InputError(
            f"The KB {root} holds no entities: entities.csv is missing, empty or unreadable. "
            "Nothing was changed. If the triples hold names, set kb to their file."
            + format_first_problems(store, "unreadable", SOURCE)
        )
    has_names = _has_records(store, ["cell_name"])
    if root.is_dir() and _has_records(store, ["triples"]) and not has_names:
        logger.warning("No entities.csv lists entities, so the triples' cells are taken as names.")


def _reject_empty_kb(job: Job, store: Store, root: Path | Address) -> None:
    """Raise InputError if the KB has no entities, or has lost all of its triples."""
    if _is_schema_only(job, store):
        return
    problems = format_first_problems(store, "unreadable", SOURCE)
    problems += format_first_problems(store, "unknown_entities", SOURCE)
    if not store.fetch_value("SELECT 1 FROM kb_entities WHERE NOT is_value(entity_id) LIMIT 1"):
        raise InputError(f"The KB {root} holds no entities. Nothing was changed.{problems}")
    if not store.count_rows("triples") and (
        _has_records(store, ["triples"]) or _has_published_triples(job)
    ):
        raise InputError(f"The KB {root} holds no usable triples. Nothing was changed.{problems}")
