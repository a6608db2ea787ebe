"""The context that is passed to every stage."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path

from factmill.errors import InputError
from factmill.layout import Layout
from factmill.settings import Settings
from factmill.sql.reuse import open_store
from factmill.sql.store import Store


@dataclass(frozen=True)
class Job:
    """It holds no connections or models, so that it can be an argument of a Prefect task."""

    layout: Layout
    settings: Settings
    # Maps a function over shards, on other machines.
    cluster: Callable[[Callable[[Path], Path], Iterable[Path]], Iterator[Path]] | None = None
    allow_deletions: bool = False  # Whether to accept input that was emptied or truncated.
    # By endpoint. Copies of the job share it, so that one cap applies to all stages and retries.
    request_counts: Counter[str] = field(default_factory=Counter, compare=False)

    def open_store(self) -> AbstractContextManager[Store]:
        return open_store(self.layout.database)

    def adapt_to_device(self) -> Job:
        """Return a copy whose unset model settings have the device's defaults."""
        from factmill.models.device import choose_device

        settings = self.settings
        if choose_device(settings.device).type != "cuda":
            return self
        return replace(
            self, settings=settings.model_copy(update={"model": settings.model.with_gpu_defaults()})
        )

    def locate_encoder(self, name: str) -> str:
        """Return the absolute path if `name` is a directory, or else `name` as a hub id."""
        if (directory := self.layout.resolve_path(name)).is_dir():
            return str(directory)
        if name.startswith(("/", ".", "~")):
            raise InputError(
                f"An encoder is set to the directory {directory}, which does not exist."
            )
        return name
