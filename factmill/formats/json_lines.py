"""JSON Lines, parsed line by line, so that an invalid line affects no other."""

import io
import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

from factmill.formats.files import BLOCK_BYTES, open_bytes
from factmill.formats.records import FormatError, InvalidRecord
from factmill.formats.text import escape_surrogates
from factmill.values.typed import JsonNumber

MAX_LINE_LENGTH = 200_000_000

# Numbers with a fraction stay text, so that the id 1.10 is not 1.1.
DECODER = json.JSONDecoder(parse_float=JsonNumber, parse_constant=lambda _: None, strict=False)
LEADING_ID = re.compile(r'\s*\{\s*"id"\s*:\s*(?:"([^"\\]+)"|([\d.]+))\s*,')


def read_json_lines[T](
    path: Path, parse: Callable[[int, dict[str, Any]], T], start: int = 0
) -> Iterator[T | InvalidRecord]:
    """Pass each line's number and object, with its keys in lower case, to `parse`.

    Reading begins after `start` bytes, for which `is_line_start` must hold.
    """
    with open_bytes(path) as file:
        encoding = json.detect_encoding(file.read(4))
        errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
        file.seek(0)
        first_line = _count_lines(file, start) + 1
        text = io.TextIOWrapper(file, encoding, errors)
        lines = iter(partial(text.readline, MAX_LINE_LENGTH), "")
        for number, line in enumerate(lines, start=first_line):
            if len(line) == MAX_LINE_LENGTH:
                raise FormatError(f"line {number} is longer than {MAX_LINE_LENGTH:,} characters")
            # Concatenated files have a byte order mark in the middle.
            if content := line.lstrip("\ufeff").strip():
                yield _parse_line(number, content, parse, is_complete=line.endswith("\n"))


def is_line_start(path: Path, start: int) -> bool:
    """Whether the file is UTF-8 and the byte offset `start` follows a line feed."""
    with open_bytes(path) as file:
        is_utf8 = json.detect_encoding(file.read(4)).startswith("utf-8")
        file.seek(start - 1)
        return is_utf8 and start >= 4 and file.read(1) == b"\n"


def is_json_array(path: Path) -> bool:
    """Whether the file is one JSON array of objects, whatever its suffix."""
    with open_bytes(path) as file:
        return re.match(rb"(?:\xef\xbb\xbf)?\s*\[\s*\{", file.read(100)) is not None


def _count_lines(file: IO[bytes], end: int) -> int:
    """Read up to `end`, and count the line endings of every kind."""
    count = 0
    while block := file.read(min(BLOCK_BYTES, end - file.tell())):
        count += block.count(b"\n")
        if b"\r" in block:
            # The LF of a CRLF may start the next block.
            following = file.read(1)
            file.seek(-len(following), io.SEEK_CUR)
            count += block.count(b"\r") - (block + following).count(b"\r\n")
    return count


def _parse_line[T](
    number: int, line: str, parse: Callable[[int, dict[str, Any]], T], *, is_complete: bool
) -> T | InvalidRecord:
    try:
        record = DECODER.decode(line)
    except (ValueError, RecursionError) as error:
        # A truncated file, or several records on one line, may have lost more than one id.
        match = LEADING_ID.match(line) if is_complete and line.count('"text"') <= 1 else None
        key = escape_surrogates(match[1] or match[2]) if match else None
        cause = str(error).replace(": line 1 ", ", ").partition(" (char")[0]
        reason = f"it is not valid JSON ({cause})"
        return InvalidRecord(number, key, escape_surrogates(line), reason)
    if not isinstance(record, dict):
        return InvalidRecord(number, None, escape_surrogates(line), "it is not a JSON object")
    record = {key.strip().casefold(): value for key, value in record.items()}
    try:
        return parse(number, record)
    except FormatError as error:
        has_id = isinstance(record.get("id"), str | int)
        key = escape_surrogates(str(record["id"])) if has_id else None
        return InvalidRecord(number, key, escape_surrogates(line), escape_surrogates(str(error)))
