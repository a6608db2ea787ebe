"""The single-writer lock. It is an OS file lock, so it is released when its process exits."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from factmill.errors import BusyError
from factmill.layout import Layout
from factmill.storage.history import get_timestamp

logger = logging.getLogger(__name__)


@contextmanager
def lock_workspace(
    layout: Layout, command: str, *, wait: bool, name: str = "write"
) -> Iterator[None]:
    """Hold the reentrant lock `name`. If it is busy, block with `wait`, or else raise BusyError."""
    layout.private.mkdir(exist_ok=True)
    lock = FileLock((layout.private / f"{name}.lock").resolve(), is_singleton=True)
    holder_path = layout.private / f"{name}.holder"
    try:
        lock.acquire(timeout=0.5)  # `is_locked` holds it for an instant.
    except Timeout:
        holder = holder_path.read_text("utf-8") if holder_path.exists() else "another process"
        if not wait:
            raise BusyError(f"The workspace is in use by {holder}.") from None
        logger.warning("Waiting for %s.", holder)
        lock.acquire()
    try:
        with suppress(OSError):  # A full disk is reported by the work itself.
            process = f"process {os.getpid()} on {socket.gethostname()}"
            holder = f"`factmill {command}`, {process}, since {get_timestamp()[:19]} UTC"
            holder_path.write_text(holder, "utf-8")
        yield
    finally:
        lock.release()


def is_locked(layout: Layout) -> bool:
    path = layout.private / "write.lock"
    if path.exists():
        try:
            with FileLock(path, blocking=False):
                pass
        except Timeout:
            return True
    return False
