"""Atomic, durable file writes."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` if the block succeeds.

    It gets the mode and, if that is allowed, the group of the file that it replaces.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{path.name}.draft")
    temporary_path.unlink(missing_ok=True)
    old_stat = path.stat() if path.exists() else None
    try:
        if old_stat:
            temporary_path.touch(mode=stat.S_IMODE(old_stat.st_mode) | stat.S_IRUSR | stat.S_IWUSR)
        yield temporary_path
        if old_stat:
            with suppress(PermissionError):
                os.chown(temporary_path, -1, old_stat.st_gid)
            with suppress(PermissionError):  # Some file systems have no modes.
                temporary_path.chmod(stat.S_IMODE(old_stat.st_mode))
        sync_to_disk(temporary_path)
        temporary_path.replace(path)
        sync_to_disk(path.parent)
    finally:
        temporary_path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replace_atomically(path) as temporary_path:
        temporary_path.write_text(text, "utf-8")


def sync_to_disk(path: Path) -> None:
    """Call fsync on the file or directory `path`."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
