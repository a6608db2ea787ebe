"""Loading changed files into the store, keeping the last valid copy of a corrupt one."""

import io
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from factmill.connectors.addresses import Address
from factmill.errors import FactmillError, InputError
from factmill.execution.job import Job
from factmill.formats.records import (
    Deletion,
    Document,
    FormatError,
    HeaderError,
    InvalidRecord,
    Row,
    UnavailableError,
)
from factmill.formats.text import escape_surrogates
from factmill.sql.store import BATCH_CHARACTERS, BATCH_ROWS, Store, compute_digest
from factmill.storage.history import History
from factmill.tasks.ingest.file_state import FileState, compute_hashes, compute_signature, is_stable

# Deletions of at least this size in one run are treated as accidental.
LOSS_THRESHOLDS = {
    # Of all documents, triples or entities: this share, and at least this many.
    "large_share": 1 / 3,
    "few_records": 10,
    # From the end of one file: this share of it and at least a few lines, or else many lines.
    "cut_share": 0.1,
    "few_lines": 5,
    "many_lines": 50,
}
BLANK_BYTES = b" \t\r\n\0\xef\xbb\xbf\xff\xfe"  # With the bytes of byte order marks.

STAGING_TABLES = (
    *("new_files", "new_records", "new_unreadable", "new_contents", "new_signatures"),
    "file_indicators",
)
HELD_PATHS_QUERY = (
    "SELECT DISTINCT path FROM records WHERE source = $source AND held_by IS NOT NULL"
)
FILE_ERROR_QUERY = (
    "SELECT 1 FROM unreadable WHERE source = $source AND path = $path AND line IS NULL"
)

Record = Row | Document | Deletion | InvalidRecord
Read = Callable[[], Iterable[Record]]
# The records after so many bytes of a file, or None if they cannot be read apart from the rest.
ReadAfter = Callable[[int], Iterable[Record] | None]


class StagingLoader:
    """Call `load_file` for every file of a source, then `finish_loading`, which deletes others."""

    def __init__(
        self, store: Store, source: str, rules: str, *, allow_deletions: bool = False
    ) -> None:
        """`rules` is a fingerprint of the settings that decide how a file is read."""
        self.store, self.source, self.rules = store, source, rules
        state = store.query("SELECT * EXCLUDE source FROM files WHERE source = $s", s=source)
        self.unseen = {row[0]: FileState(*row[1:]) for row in state.fetchall()}
        self.held_paths = set(store.fetch_column(HELD_PATHS_QUERY, source=source))
        self.allow_deletions = allow_deletions
        self.header_errors: list[str] = []
        self.changed = False
        self.rows: dict[str, list[tuple[Any, ...]]] = {name: [] for name in STAGING_TABLES}
        self.row_count = self.character_count = 0
        store.run("ingest/stage")

    def is_unmodified(self, name: str, status: os.stat_result) -> bool:
        """Whether the file is unmodified since it was read. If so, it is marked as seen."""
        state = self.unseen.get(name)
        if (
            state
            and state.signature == compute_signature(status)
            and state.digest.endswith(self.rules)
        ):
            del self.unseen[name]
            return True
        return False

    def load_file(
        self, name: str, path: Path, read: Read, read_after: ReadAfter | None = None
    ) -> None:
        """Read the file, or what was added to it, unless its content is what was read last time."""
        try:
            if not self.is_unmodified(name, status := path.stat()):
                self._load_changes(name, path, status, read, read_after)
                self.unseen.pop(name, None)
        except OSError as error:
            self.mark_file_unreadable(name, f"it cannot be read: {error.strerror}")
        except UnavailableError as error:
            self.mark_file_unreadable(name, str(error))

    def load_database(self, job: Job, address: Address) -> None:
        """Load each input at `address`. An incomplete fetch fails the stage."""
        from factmill.connectors.factory import create_source  # Its HTTP client is slow to import.

        with TemporaryFile(dir=job.layout.private) as spool:
            try:
                snapshots = create_source(address, job.layout, job.settings).fetch_snapshots(spool)
            except FactmillError as error:
                raise type(error)(f"{error} Nothing was changed.") from None
            for name, content_hash, row_count, read in snapshots:
                current = content_hash + self.rules
                if current != self.unseen.pop(name, FileState()).digest:
                    self._stage_records(name, read)
                    self.rows["file_indicators"].append((name, "whole" if row_count else "blank"))
                    self._add_file(name, current)

    def mark_file_unreadable(self, name: str, reason: str) -> None:
        """Record a file as unreadable for a `reason` that is independent of its content."""
        if self.unseen.pop(name, FileState()).digest != reason:
            self._add_record(name, InvalidRecord(None, None, "", reason))
            self._add_file(name, reason)

    def mark_empty_directory(self, name: str) -> None:
        self.rows["file_indicators"].append((name, "empty directory"))

    def finish_loading(self) -> bool:
        """Return whether anything changed. If so, ingest/sync.sql applies the changes."""
        for name in self.unseen:
            self._add_file(name, None)
        if self.allow_deletions:
            self.rows["file_indicators"].append((self.source, "deletions allowed"))
        self._flush_rows()
        if self.store.count_rows("new_signatures"):
            self.store.run("ingest/signatures", source=self.source)
        if self.allow_deletions:
            return self.changed or bool(self.held_paths)
        if self.store.fetch_value(
            "SELECT 1 FROM replaced_files SEMI JOIN files USING (source, path)"
        ):
            self.store.run("ingest/losses", source=self.source, **LOSS_THRESHOLDS)
        return self.changed

    def _load_changes(
        self,
        name: str,
        path: Path,
        status: os.stat_result,
        read: Read,
        read_after: ReadAfter | None,
    ) -> None:
        state = self.unseen.get(name, FileState())
        stable_signature = compute_signature(status) if is_stable(status) else None
        prefix_digest, full_digest = (
            content + self.rules for content in compute_hashes(path, state.n_bytes or 0)
        )
        if full_digest == state.digest:
            if stable_signature:
                self.rows["new_signatures"].append((name, stable_signature))
            return
        can_resume = prefix_digest == state.digest and self._is_fully_loaded(name)
        added = read_after(state.n_bytes) if read_after and state.n_bytes and can_resume else None
        is_read = self._stage_records(name, read if added is None else lambda: added)
        # After a concurrent write, the parsed content may differ from the hashed content.
        is_unchanged = compute_signature(path.stat()) == compute_signature(status)
        if is_read and added is not None:
            self.rows["file_indicators"].append((name, "grown"))
        elif name in self.unseen:
            self.rows["file_indicators"] += [
                (name, indicator) for indicator in _detect_truncation(path)
            ]
        self._add_file(name, full_digest if is_unchanged else "", stable_signature, status.st_size)

    def _is_fully_loaded(self, name: str) -> bool:
        """Whether the file has neither held records nor a file-level error."""
        return not (
            name in self.held_paths
            or self.store.fetch_value(FILE_ERROR_QUERY, source=self.source, path=name)
        )

    def _stage_records(self, name: str, read: Read) -> bool:
        """Return whether the file was parsed without a file-level error."""
        try:
            for record in read():
                self._add_record(name, record)
        except UnavailableError:
            raise
        except FormatError as error:
            if isinstance(error, HeaderError):
                self.header_errors.append(format_problem(name, error.line, str(error)))
            self._add_record(name, InvalidRecord(None, None, "", str(error)))
            return False
        return True

    def _add_file(
        self,
        name: str,
        content: str | None,
        stable_signature: str | None = None,
        n_bytes: int | None = None,
    ) -> None:
        self._add_row("new_files", self.source, name, content, stable_signature, n_bytes)

    def _add_record(self, name: str, record: Record) -> None:
        if isinstance(record, Row):
            self._add_row("new_records", self.source, name, record.line, record.kind, record.cells)
            return
        location = (self.source, name, record.line)
        if isinstance(record, InvalidRecord):
            error_digest = compute_digest(record.key, record.raw or record.reason)
            self._add_row(
                "new_unreadable",
                *location,
                record.key,
                error_digest,
                escape_surrogates(record.reason),
            )
        elif isinstance(record, Document):
            mentions = None if record.mentions is None else [span[:] for span in record.mentions]
            content = (record.text, mentions, record.sentences)
            content_id = compute_digest(*content)
            self.character_count += len(record.text)
            self._add_row("new_contents", content_id, *content)
            cells = [record.id, record.title, content_id, record.date and record.date.isoformat()]
            kind = "extracted" if record.extracted else "document"
            if record.version is not None:
                kind, cells = "citation", [*cells, str(record.version)]
            elif record.source is not None:
                cells += [None, record.source]
            self._add_row("new_records", *location, kind, cells)
        else:
            cells = [record.id, None, None, None, str(record.version)]
            self._add_row("new_records", *location, "deletion", cells)

    def _add_row(self, table: str, *row: Any) -> None:
        self.changed = True
        self.rows[table].append(row)
        self.row_count += 1
        if self.row_count >= BATCH_ROWS or self.character_count >= BATCH_CHARACTERS:
            self._flush_rows()

    def _flush_rows(self) -> None:
        for table, rows in self.rows.items():
            self.store.insert(table, rows)
            rows.clear()
        self.row_count = self.character_count = 0


def reject_mass_deletion(job: Job, store: Store, table: str) -> None:
    """Raise InputError if `table` (documents or triples) shrank beyond `LOSS_THRESHOLDS`."""
    runs = [run for run in History(job.layout).read_runs() if run.counts]
    if job.allow_deletions or not runs or not job.layout.is_main_store:
        return
    previous_count = runs[-1].counts.get(f"n_{table}", 0)
    dropped_count = previous_count - store.count_rows(table)
    if dropped_count >= max(
        LOSS_THRESHOLDS["few_records"], LOSS_THRESHOLDS["large_share"] * previous_count
    ):
        raise InputError(
            f"This run would drop {dropped_count:,} of the {previous_count:,} {table}. "
            "Nothing was changed. If that is meant, type `factmill run --allow-deletions`."
            + (format_first_problems(store, "unknown_entities", "kb") if table == "triples" else "")
        )


def format_names(names: list[str], limit: int = 12) -> str:
    more = f" and {len(names) - limit:,} more" * (len(names) > limit)
    return (", ".join(names[:limit]) or "none") + more


def format_problem(path: str, line: int | None, reason: str) -> str:
    return f"{path}, line {line}: {reason}" if line else f"{path}: {reason}"


def format_first_problems(store: Store, table: str, source: str, *, rows_only: bool = False) -> str:
    """Return the first 20 problems of `source` in `table`, as lines of an error message."""
    rows = store.query(
        "SELECT path, line, reason FROM query_table($table) WHERE source = $source "
        "AND (line IS NOT NULL OR NOT $rows_only) ORDER BY ALL LIMIT 20",
        rows_only=rows_only,
        table=table,
        source=source,
    )
    return "".join(f"\n  {format_problem(*row)}" for row in rows.fetchall())


def _detect_truncation(path: Path) -> list[str]:
    """Return the indicators in the file's tail that it was emptied or truncated."""
    with path.open("rb") as file:
        start = file.seek(max(path.stat().st_size - io.DEFAULT_BUFFER_SIZE, 0))
        end = file.read()
    if not start and not end.strip(BLANK_BYTES):
        return ["blank"]
    return [] if end.rstrip(b"\0").endswith((b"\n", b"\r")) else ["no last line ending"]
