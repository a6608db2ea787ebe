"""The records that readers yield, and their errors."""

import datetime
from typing import Any, NamedTuple

# The prefix of a non-IRI id in RDF. Export adds it, and import removes it.
FACTMILL_IRI = "urn:factmill:"


class Row(NamedTuple):
    line: int
    cells: list[str]
    kind: str = ""  # The KB table that it belongs to.


class Span(NamedTuple):
    """A mention: offsets in code points, end exclusive."""

    start: int
    end: int
    entity_id: str


class Document(NamedTuple):
    line: int | None  # None when the file is one document.
    id: str
    title: str | None
    text: str
    mentions: list[Span] | None = None  # If None, the linker detects them.
    sentences: list[int] | None = None  # Start offsets. If None, the splitter finds them.
    date: datetime.date | None = None
    extracted: bool = False  # Whether `text` was extracted from markup or a binary format.
    # Set on a PubMed citation, which a later one with the same id and version replaces.
    version: int | None = None
    source: str | None = None  # Its publisher.


class Deletion(NamedTuple):
    """Deletes the earlier PubMed citations with this id and version."""

    line: int
    id: str
    version: int


class InvalidRecord(NamedTuple):
    """`key` is the record's apparent id, or None if the error may affect any record."""

    line: int | None
    key: str | None
    raw: str
    reason: str


class Fields(NamedTuple):
    """A record's values by column name, with the types that the file's format gives them."""

    line: int
    values: dict[str, Any]
    may_be_truncated: bool = False

    def mark_invalid(self, key_column: str, reason: str) -> InvalidRecord:
        raw_key = None if self.may_be_truncated else self.values.get(key_column)
        key = str(raw_key).strip() if isinstance(raw_key, str | int) else ""
        is_usable = key and key.isprintable()
        return InvalidRecord(self.line, key if is_usable else None, ascii(self.values), reason)


class FormatError(Exception):
    """A file or a record cannot be parsed."""


class UnavailableError(FormatError):
    """The file may be valid, so the next run retries it."""


class HeaderError(FormatError):
    """A required column is missing or duplicated."""

    def __init__(self, line: int | None, reason: str) -> None:
        super().__init__(reason)
        self.line = line
