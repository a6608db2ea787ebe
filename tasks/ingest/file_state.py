"""Detecting whether a file has changed, and whether it was only appended to."""

import hashlib
import os
import time
from pathlib import Path
from typing import NamedTuple

from factmill.formats.files import BLOCK_BYTES

# File timestamps have a coarse resolution, so two consecutive writes may get equal ones.
MIN_STABLE_AGE_SECONDS = 3


class FileState(NamedTuple):
    """A row of the table `files`."""

    digest: str = ""
    signature: str | None = None
    n_bytes: int | None = None


def compute_signature(status: os.stat_result) -> str:
    """Every write changes it: unlike the time of modification, ctime cannot be set back."""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def is_stable(status: os.stat_result) -> bool:
    return time.time() - status.st_ctime >= MIN_STABLE_AGE_SECONDS


def compute_hashes(path: Path, prefix_size: int) -> tuple[str, str]:
    """Return the SHA-256 of the first `prefix_size` bytes, and that of the whole file."""
    hasher = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(min(BLOCK_BYTES, prefix_size - file.tell())):
            hasher.update(block)
        prefix_hash = hasher.hexdigest()
        while block := file.read(BLOCK_BYTES):
            hasher.update(block)
    return prefix_hash, hasher.hexdigest()
