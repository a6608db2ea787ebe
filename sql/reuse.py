"""Reusing the open store between stages, which avoids a checkpoint and a cold cache for each."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path

from factmill.sql.store import Store

_idle_stores: ContextVar[dict[Path, Store] | None] = ContextVar("idle stores", default=None)


@contextmanager
def reuse_stores() -> Iterator[None]:
    if _idle_stores.get() is not None:
        yield
        return
    with _idle_stores.set({}):
        try:
            yield
        finally:
            close_idle_stores()


def close_idle_stores() -> None:
    """Call it before the file is replaced."""
    idle = _idle_stores.get() or {}
    while idle:
        idle.popitem()[1].connection.close()


@contextmanager
def open_store(path: Path) -> Iterator[Store]:
    """Yield the store at `path`, with no temporary tables. It is closed after an error."""
    idle = _idle_stores.get()
    store = idle.pop(path) if idle and path in idle else Store(path)
    with ExitStack() as stack:
        stack.enter_context(store)
        yield store
        if idle is not None and path not in idle:
            store.drop_temporary_objects()
            idle[path] = store
            stack.pop_all()
