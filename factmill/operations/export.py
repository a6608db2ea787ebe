"""`export`: accepted facts, and proposals when asked, to a file or to standard output."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from duckdb import DuckDBPyRelation

from factmill.atomic import replace_atomically
from factmill.connectors.addresses import ROLES, resolve_address
from factmill.curation.sheets import has_unrecorded_verdicts
from factmill.errors import InputError
from factmill.formats.exports import neo4j
from factmill.formats.exports.facts import Facts, Output, Target, iter_facts
from factmill.formats.exports.quickstatements import write_quickstatements
from factmill.formats.exports.rdf import build_target, write_n_triples
from factmill.formats.exports.tables import write_csv, write_json_lines, write_parquet
from factmill.layout import Layout
from factmill.settings import Settings, load_settings
from factmill.sql.session import Session, read_sql
from factmill.terminal import SanitizingWriter, escape_controls

logger = logging.getLogger(__name__)

WRITERS: dict[str, Callable[[Facts, Output, Target], None]] = {
    "csv": write_csv,
    "jsonl": write_json_lines,
    "nt": write_n_triples,
    "quickstatements": write_quickstatements,
}
FORMATS = [*WRITERS, "parquet"]  # Those that are one file.
SUFFIXES = {f".{name}": name for name in FORMATS} | {".qs": "quickstatements"}


def select_facts(
    session: Session, *, proposed: bool, min_score: float, since: str | None
) -> DuckDBPyRelation:
    run_query = "SELECT 1 FROM runs WHERE run_id = $id AND n_facts IS NOT NULL"
    if since is not None and not session.fetch_value(run_query, id=since):
        last_id = session.fetch_value("SELECT run_id FROM about")
        raise InputError(f"No run {since!r} has published here. The last is {last_id}; see `runs`.")
    query = read_sql("read/export")
    return session.query(query, proposed=proposed, min_score=min_score, since=since)


def write_facts(
    layout: Layout,
    session: Session,
    rows: DuckDBPyRelation,
    path: Path | None,
    output_format: str | None,
    base_iri: str | None = None,
) -> list[str]:
    """Write `rows` to `path` or stdout. Return a line for each fact that the format cannot hold."""
    output_format = output_format or (SUFFIXES.get(path.suffix.lower()) if path else "csv")
    if output_format not in [*FORMATS, "neo4j"]:
        raise InputError(f"Choose a format with --format: {', '.join(FORMATS)}, neo4j.")
    settings = load_settings(layout.settings)
    target, facts = build_target(settings, base_iri), iter_facts(rows)
    if path is None:
        if output_format not in WRITERS:
            raise InputError(f"The format {output_format} needs a place to go. Add --output PATH.")
        stdout = SanitizingWriter(sys.stdout) if sys.stdout.isatty() else sys.stdout
        WRITERS[output_format](facts, stdout, target)
    elif output_format == "neo4j":
        nodes_path, edges_path = (path / name for name in neo4j.FILES)
        for file_path in (nodes_path, edges_path):
            _check_output_path(layout, settings, session, file_path)
        with _open_output(nodes_path) as nodes, _open_output(edges_path) as edges:
            neo4j.write_neo4j(facts, nodes, edges, target)
    else:
        _check_output_path(layout, settings, session, path)
        if output_format == "parquet":
            with replace_atomically(path) as temporary_path:
                write_parquet(facts, temporary_path)
        else:
            # Excel takes a CSV file for UTF-8 only if it has a byte order mark.
            with _open_output(path, "utf-8-sig" if output_format == "csv" else "utf-8") as output:
                WRITERS[output_format](facts, output, target)
    for line in target.left_out:
        logger.warning("Left out: %s", escape_controls(line))
    return target.left_out


@contextmanager
def _open_output(path: Path, encoding: str = "utf-8") -> Iterator[Output]:
    with (
        replace_atomically(path) as temporary_path,
        temporary_path.open("w", encoding=encoding, newline="") as output,
    ):
        yield output


def _check_output_path(layout: Layout, settings: Settings, session: Session, path: Path) -> None:
    path = path.resolve()
    configured_paths = (settings.kb, settings.corpus, settings.write_back.database)
    protected_paths = [layout.resolve_path(name) for name in configured_paths if name]
    addresses = filter(None, (resolve_address(role, layout, settings) for role in ROLES))
    protected_paths += [Path(address.location) for address in addresses if address.kind == "sqlite"]
    protected_paths += [layout.reviews, layout.identities, layout.history, layout.splits]
    protected_paths += [layout.published, layout.settings, layout.private]
    if any(path.is_relative_to(protected_path.resolve()) for protected_path in protected_paths):
        raise InputError(f"{path} is part of the workspace's own files. Export somewhere else.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not an ordinary file. For standard output, omit --output.")
    if has_unrecorded_verdicts(session, path):
        raise InputError(
            f"{path} holds verdicts that have not been recorded. Record them with "
            "`factmill review --import`, or delete the file, or export somewhere else."
        )
