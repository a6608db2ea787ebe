"""Decoding bytes, and converting typed values to text."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager
from contextvars import ContextVar
from datetime import date
from pathlib import Path

from charset_normalizer import from_bytes

from factmill.formats.files import MAX_BYTES, read_bytes
from factmill.formats.records import FormatError

# Detection is limited to Unicode and one code page. With more, a third of English texts with a
# few accented names are misread, and so is UTF-8 with an emoji.
UNICODE = ["ascii", "utf_8", "utf_16", "utf_32"]
_CODE_PAGE = ContextVar("code_page", default="cp1252")


def use_code_page(name: str) -> AbstractContextManager[object]:
    """Within the `with` block, a text file that is not Unicode is decoded as code page `name`."""
    return _CODE_PAGE.set(name)


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    return validate_text(decode_file(path, limit))


def decode_file(path: Path, limit: int = MAX_BYTES) -> str:
    """Return the text of `path` with its original line endings, without a byte order mark."""
    return decode_bytes(read_bytes(path, limit))


def decode_bytes(content: bytes) -> str:
    encodings = [*UNICODE, _CODE_PAGE.get()]
    match = from_bytes(
        content, threshold=0.1, cp_isolation=encodings, preemptive_behaviour=False
    ).best()
    if match is None:
        raise FormatError(
            f"it is not text in Unicode or {encodings[-1]}; save it as UTF-8, or set "
            "passages.language or passages.encoding"
        )
    return str(match).removeprefix("\ufeff")


def read_lines(path: Path) -> list[str]:
    """Return the lines of `path`, without their CRLF, CR or LF."""
    return re.split(r"\r\n|\r|\n", read_text(path))


def split_records(text: str, record_start: re.Pattern[str]) -> Iterator[tuple[int, str]]:
    """Yield each non-blank record with its first line's number. Line endings become LF."""
    line = 1
    for record in record_start.split(re.sub(r"\r\n?", "\n", text)):
        if record.strip():
            yield line, record
        line += record.count("\n")


def unquote_cell(cell: str) -> str:
    """Remove the CSV quoting that encloses `cell`. Other quotation marks are kept."""
    match = re.fullmatch(r'"((?:[^"]|"")*+)"', cell := cell.strip())
    return match[1].replace('""', '"').strip() if match else cell


def convert_to_text(name: str, value: object) -> str | None:
    """Return the field `name` as text. The float 7.0 becomes "7", and NaN becomes None."""
    if isinstance(value, str):
        return validate_text(value)
    if value is None or value != value:
        return None
    if isinstance(value, list | dict | bytes):
        raise FormatError(f'"{name}" must be text, not {ascii(value)[:40]}')
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.isoformat() if isinstance(value, date) else str(value)


def validate_text(text: str) -> str:
    """Return `text`. Raises FormatError for a NUL or a lone surrogate."""
    if "\0" in text:
        raise FormatError("it contains a NUL character, so it is corrupt or binary")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise FormatError("it contains bytes that are not UTF-8, or a lone surrogate") from None
    return text


def escape_surrogates(text: str) -> str:
    """Backslash-escape lone surrogates, so that `text` can be stored and printed."""
    return text.encode(errors="backslashreplace").decode()
