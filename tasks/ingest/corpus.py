"""Stage: the corpus's documents into the store."""

import os
from collections.abc import Iterator
from functools import partial
from operator import attrgetter
from pathlib import Path
from uuid import uuid4

from factmill.connectors.addresses import resolve_address
from factmill.errors import InputError
from factmill.execution.code_fingerprint import get_code_fingerprint
from factmill.execution.job import Job
from factmill.execution.stage import define_stage
from factmill.formats.documents import SUFFIXES, read_documents
from factmill.formats.documents.rows import read_added_rows
from factmill.formats.files import split_file_name
from factmill.formats.text import escape_surrogates, use_code_page
from factmill.sql.store import compute_digest
from factmill.tasks.ingest.near_duplicates import update_clusters
from factmill.tasks.ingest.staging import StagingLoader, format_first_problems, reject_mass_deletion

SOURCE = "corpus"
HIDDEN_PREFIXES = (".", "~$")
HAS_TEXT = r"SELECT 1 FROM contents WHERE regexp_matches(text, '\S') LIMIT 1"


@define_stage(SOURCE, inputs=("forget",))
def ingest_corpus(job: Job) -> None:
    root = resolve_address("corpus", job.layout, job.settings) or _locate_corpus(job)
    code_page = job.settings.passages.code_page
    with job.open_store() as store, use_code_page(code_page):
        rules = compute_digest(
            get_code_fingerprint(job.layout, __name__), job.settings.columns, code_page
        )
        loader = StagingLoader(store, SOURCE, rules, allow_deletions=job.allow_deletions)
        if isinstance(root, Path):
            for name, entry in _walk_directory(
                loader, root, root.name * root.is_file(), frozenset()
            ):
                _load_entry(job, loader, name, entry)
        else:
            loader.load_database(job, root)
        if loader.finish_loading() or store.get_fingerprint(SOURCE) is None:
            with store.transaction():
                store.run("ingest/sync")
                store.run("ingest/documents")
                if not store.fetch_value(HAS_TEXT):
                    suffixes = f" ({', '.join(SUFFIXES)})" if isinstance(root, Path) else ""
                    raise InputError(
                        f"The corpus {root} holds no documents{suffixes}. "
                        f"Nothing was changed.{format_first_problems(store, 'unreadable', SOURCE)}"
                    )
                reject_mass_deletion(job, store, "documents")
                update_clusters(store)
                store.set_fingerprint(SOURCE, uuid4().hex)


def _locate_corpus(job: Job) -> Path:
    root = job.layout.resolve_path(job.settings.corpus)
    if not root.exists():
        raise InputError(
            f"The corpus {root} does not exist. Put documents there, or set corpus in "
            "factmill.toml. Nothing was changed."
        )
    if job.layout.root.resolve().is_relative_to(root.resolve()):
        raise InputError(f"The corpus {root} holds the workspace. Give it a directory of its own.")
    return root


def _load_entry(job: Job, loader: StagingLoader, name: str, entry: Path | str) -> None:
    if isinstance(entry, str):
        # This may be a directory, whose files are then unreadable too, and not deleted.
        descendants = [path for path in loader.unseen if path.startswith(name and f"{name}/")]
        for invalid_name in descendants or [name]:
            loader.mark_file_unreadable(invalid_name, entry)
    elif entry.is_dir():
        loader.mark_empty_directory(name)
    elif split_file_name(entry)[1] in SUFFIXES:
        file = (entry, name, job.settings.columns)
        loader.load_file(
            name, entry, partial(read_documents, *file), partial(read_added_rows, *file)
        )
    else:
        loader.mark_file_unreadable(name, f"only {', '.join(SUFFIXES)} files are read")


def _walk_directory(
    loader: StagingLoader, path: Path, name: str, ancestors: frozenset[Path]
) -> Iterator[tuple[str, Path | str]]:
    """Yield each visible file or empty directory: its name, and its path or an error message.

    Unmodified files are skipped, at the cost of one system call each.
    """
    try:
        if path.is_file():
            yield name, path
        elif (resolved := path.resolve(strict=True)) not in ancestors:
            children = [
                child for child in os.scandir(path) if not child.name.startswith(HIDDEN_PREFIXES)
            ]
            if not children:
                yield name, path
            for child in sorted(children, key=attrgetter("name")):
                child_name = f"{name}/{escape_surrogates(child.name)}".removeprefix("/")
                if not _is_unmodified(loader, child_name, child):
                    yield from _walk_directory(
                        loader, path / child.name, child_name, ancestors | {resolved}
                    )
    except (OSError, RuntimeError) as error:  # A loop of links is a RuntimeError.
        yield name, f"it cannot be read: {getattr(error, 'strerror', 'its links form a loop')}"


def _is_unmodified(loader: StagingLoader, name: str, entry: os.DirEntry[str]) -> bool:
    try:
        return loader.is_unmodified(name, entry.stat())
    except OSError:
        return False
