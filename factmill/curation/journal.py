"""Append-only JSON Lines files of verdicts and decisions."""

import errno
import fcntl
import getpass
import json
import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path
from typing import IO

from factmill.errors import InputError
from factmill.formats.text import escape_surrogates

MIN_DATETIME = datetime.min.replace(tzinfo=UTC)
# The files that each thread has locked.
_locked_files: dict[tuple[int, Path], IO[bytes]] = {}


def check_symlink_target(path: Path) -> None:
    if path.is_symlink() and not path.exists():
        raise InputError(
            f"{path} is a link to {path.readlink()}, which cannot be reached. Nothing was changed."
        )


@contextmanager
def lock_for_append(path: Path) -> Iterator[IO[bytes]]:
    """Yield `path` opened for appending, under an exclusive, reentrant lock."""
    key = (threading.get_ident(), path)
    if key in _locked_files:
        yield _locked_files[key]
        return
    check_symlink_target(path)
    with path.open("a+b", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        _locked_files[key] = file
        try:
            yield file
        finally:
            del _locked_files[key]


def append_records(path: Path, records: Iterable[Mapping[str, object]]) -> None:
    """Append all of `records` or none, in the file's current encoding."""
    text = "".join(json.dumps(_sanitize_record(record)) + "\n" for record in records)
    if not text:
        return
    with lock_for_append(path) as file:
        size = file.seek(0, os.SEEK_END)
        encoding = _detect_encoding(os.pread(file.fileno(), 4, 0))
        newline = "\n".encode(encoding)
        if size % len(newline):
            raise InputError(f"{path} mixes {encoding} with other text. Save it as UTF-8.")
        # Terminate an incomplete last line, so that the first record starts a new one.
        if size and os.pread(file.fileno(), len(newline), size - len(newline)) != newline:
            text = "\n" + text
        content = text.encode(encoding)
        try:
            if file.write(content) < len(content):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))
            os.fsync(file.fileno())
        except BaseException:
            file.truncate(size)
            raise


def parse_time(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text).astimezone(UTC)
    except ValueError, OverflowError:
        return None


def argsort_by_time(times: Sequence[str]) -> list[int]:
    """Return the line indices sorted by `times`, since a merge may have reordered the file.

    A line without a time sorts after all preceding lines.
    """
    parsed_times = [parse_time(text) for text in times]
    maxima = accumulate((time or MIN_DATETIME for time in parsed_times), max)
    keys = [time or maximum for time, maximum in zip(parsed_times, maxima, strict=True)]
    return sorted(range(len(keys)), key=keys.__getitem__)


def get_reviewer_and_time(after: datetime | None = None) -> tuple[str, str]:
    """Return the user name and a timestamp that is later than `after`, despite clock skew."""
    time = max(datetime.now(UTC), (after or MIN_DATETIME) + timedelta(microseconds=1))
    return getpass.getuser(), time.astimezone(UTC).isoformat(timespec="microseconds")


def _detect_encoding(prefix: bytes) -> str:
    """Return the encoding of `prefix`, as a codec that writes no byte order mark."""
    encoding = json.detect_encoding(prefix)
    if encoding in ("utf-16", "utf-32"):
        return encoding + ("-le" if prefix.startswith(b"\xff") else "-be")
    return encoding.removesuffix("-sig")


def _sanitize_record(record: Mapping[str, object]) -> dict[str, object]:
    """Replace undecodable bytes and drop NULs in the strings of `record`."""
    return {
        name: escape_surrogates(value).replace("\0", "") if isinstance(value, str) else value
        for name, value in record.items()
    }
