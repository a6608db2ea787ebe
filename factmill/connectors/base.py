"""The source and sink protocols."""

import hashlib
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple, Protocol

from factmill.errors import FactmillError
from factmill.formats.records import Document, InvalidRecord, Row
from factmill.sql.session import Session

Cells = tuple[Any, ...]
RowBatch = Sequence[Cells]
Records = Iterable[Row | Document | InvalidRecord]


class UnreachableError(FactmillError, ConnectionError):
    """A server is down or its response was truncated. A flow retries the stage."""


class Snapshot(NamedTuple):
    """One completely fetched input, which the store treats as a file."""

    name: str
    digest: str
    row_count: int
    read: Callable[[], Records]


class Source(Protocol):
    def fetch_snapshots(self, spool: IO[bytes]) -> list[Snapshot]:
        """Fetch every input into the temporary file `spool`. Raises if one is incomplete."""


class Sink(Protocol):
    def merge_facts(self, published: Session, ledger: Path) -> str | None:
        """Make the database hold the accepted facts, in one transaction.

        `ledger` is the file that records this workspace's rows. Returns a warning, if any.
        """


def spool_snapshot(
    name: str,
    batches: Iterable[RowBatch],
    parse: Callable[[Iterator[Cells]], Records],
    spool: IO[bytes],
    header: Sequence[str] = (),
) -> Snapshot:
    """Spool `batches` to disk, to release the server early and parse only changed inputs."""
    digest, start, sizes = hashlib.sha256(ascii(header).encode()), spool.tell(), []
    for batch in batches:
        digest.update(ascii(batch).encode())
        pickle.dump(batch, spool)
        sizes.append(len(batch))

    def read_records() -> Records:
        spool.seek(start)
        return parse(row for _ in sizes for row in pickle.load(spool))

    return Snapshot(name, digest.hexdigest(), sum(sizes), read_records)
