"""Classifying the files of a KB directory and choosing a reader for each."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from factmill.formats.files import split_file_name
from factmill.formats.kb import rdf, tables
from factmill.formats.kb.graphml import read_graphml
from factmill.formats.kb.headers import TABLES
from factmill.formats.kb.obo import read_obo
from factmill.formats.kb.wikidata import read_wikidata
from factmill.formats.records import FormatError, HeaderError, InvalidRecord, Row
from factmill.formats.text import escape_surrogates
from factmill.settings import Settings

GRAPH_READERS = dict.fromkeys(rdf.FORMATS, rdf.read_rdf) | {
    ".obo": read_obo,
    ".json": read_wikidata,
}
DATABASES = (".duckdb", ".db")
SUFFIXES = [*tables.READERS, *GRAPH_READERS, ".graphml", *DATABASES]
# Hidden files, notes, editors' locks, a database's log, and Spark's markers.
IGNORED_NAME = re.compile(
    r"\.|~\$|(?i:readme|licen[cs]e|changelog)\b|.*\.wal$"
    r"|_(SUCCESS|temporary|committed|started|.*metadata)"
)
NODES = re.compile(r"(?<![a-z])(nodes?|vertices)(?![a-z])")
HEADER_DETECTED_TABLES = ("triples", "entities", "aliases", "redirects")

Read = Callable[[], Iterable[Row | InvalidRecord]]


class KbFile(NamedTuple):
    name: str  # Relative to the KB directory.
    path: Path
    read: Read | str  # The reader, or the reason for skipping the file.
    # True if it is the triples' table, a graph or a database, and None if only its header can tell.
    holds_triples: bool | None = False
    tables: tuple[str, ...] = ()  # Candidate table names. They depend on the sibling files.


class _FileEntry(NamedTuple):
    name: str
    path: Path
    stem: str  # Of the file, or of the directory whose partition it is.
    constants: dict[str, str]


def list_kb_files(root: Path, settings: Settings) -> list[KbFile]:
    """Identify each table by its name, or else its header. A single table holds the triples."""
    is_one_table = root.is_file() or split_file_name(root)[1] in tables.READERS
    entries = [root] if is_one_table else _list_children(root)
    files = [file for entry in entries for file in _iter_partitions(entry)]
    usable = [
        file
        for file in files
        if not file.path.is_dir() and split_file_name(file.path)[1] in SUFFIXES
    ]
    named_tables = {
        file.stem
        for file in usable
        if split_file_name(file.path)[1] in tables.READERS and not _is_template(file)
    }
    # Plain-text files do not count as further tables.
    tabular = [file for file in usable if split_file_name(file.path)[1] != ".txt"] or usable
    is_only_table = (
        {file.path for file in tabular}
        if len({f.name.split("/")[0] for f in tabular}) == 1
        else set()
    )
    return [
        _classify_file(file, named_tables, settings, is_only_table=file.path in is_only_table)
        for file in files
    ]


def _is_template(file: _FileEntry) -> bool:
    """Whether `file` holds only the header that `init` writes."""
    with suppress(OSError, KeyError), file.path.open("rb") as content:
        return content.read(200).strip() == ",".join(TABLES[file.stem].columns).encode()
    return False


def _list_children(directory: Path) -> list[Path]:
    return [path for path in sorted(directory.iterdir()) if not IGNORED_NAME.match(path.name)]


def _iter_partitions(entry: Path) -> Iterator[_FileEntry]:
    """A Spark or Hive directory is one table. Each key=value in its paths is a column."""
    stem, suffix = split_file_name(entry)
    is_table = (
        entry.is_dir()
        and not (entry / "_delta_log").exists()
        and (
            suffix in tables.READERS
            or stem in TABLES
            or NODES.search(stem)
            or any(entry.glob("part[-.]*"))
        )
    )
    descendants = [path.relative_to(entry) for path in sorted(entry.rglob("*"))] if is_table else []
    parts = [
        p
        for p in descendants
        if not any(map(IGNORED_NAME.match, p.parts)) and not (entry / p).is_dir()
    ]
    if not parts:
        yield _FileEntry(escape_surrogates(entry.name), entry, stem, {})
    for part in parts:
        pairs = (unquote(directory).partition("=") for directory in part.parent.parts)
        constants = {key: value for key, separator, value in pairs if separator}
        yield _FileEntry(
            escape_surrogates(f"{entry.name}/{part.as_posix()}"), entry / part, stem, constants
        )


def _classify_file(
    file: _FileEntry, named_tables: set[str], settings: Settings, *, is_only_table: bool
) -> KbFile:
    name, path, stem, constants = file
    suffix = split_file_name(path)[1]
    read_table = partial(tables.read_kb_table, path, settings=settings.columns, constants=constants)
    if path.is_dir():
        reason = "it is a directory, and not one that holds the parts of a table"
        return KbFile(name, path, reason, stem == "triples")
    if suffix not in SUFFIXES:
        return KbFile(name, path, f"only {', '.join(SUFFIXES)} files are read")
    if suffix == ".graphml":
        return KbFile(name, path, partial(read_graphml, path, settings.columns), True)
    if suffix in GRAPH_READERS:
        graph = settings.graph.with_default_language(settings.passages.language)
        return KbFile(name, path, partial(GRAPH_READERS[suffix], path, graph), True)
    if suffix in DATABASES or (suffix == ".xlsx" and is_only_table and stem not in TABLES):
        read = tables.read_database if suffix in DATABASES else tables.read_workbook
        return KbFile(name, path, partial(read, path, settings.kb_table, settings.columns), True)
    if stem == "relations" and "triples" not in named_tables:
        alternatives = ("relations", "triples")  # A file of edges may have this name.
        return KbFile(name, path, partial(read_table, alternatives[::-1]), None, alternatives)
    if stem in TABLES or (is_only_table and not NODES.search(stem)):
        table_name = stem if stem in TABLES else "triples"
        return KbFile(
            name, path, partial(read_table, table_name), table_name == "triples", (table_name,)
        )
    # Beside triples.csv, a file such as triples_old.csv must not be read.
    candidates = tuple(
        read_table for read_table in HEADER_DETECTED_TABLES if read_table not in named_tables
    )
    if NODES.search(stem) and "entities" in candidates:
        return KbFile(name, path, partial(read_table, "entities"), False, ("entities",))
    if "triples" in candidates:
        return KbFile(
            name,
            path,
            partial(_read_if_header_matches, partial(read_table, candidates)),
            None,
            candidates,
        )
    return KbFile(name, path, f"it is none of {', '.join(TABLES)}, nor a graph or a database")


def _read_if_header_matches(read: Read) -> Iterator[Row | InvalidRecord]:
    """Downgrade a HeaderError, which stops the run, to a FormatError for this file only."""
    try:
        yield from read()
    except HeaderError as error:
        raise FormatError(f"its header is that of no table of a KB. For triples, {error}") from None
