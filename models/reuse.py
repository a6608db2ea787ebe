"""Keeping loaded models in memory between calls, for the callers that ask for it."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any

type LoadedModels = dict[Hashable, Any]

_loaded_models: ContextVar[LoadedModels | None] = ContextVar("loaded models", default=None)


@contextmanager
def reuse_models(loaded_models: LoadedModels) -> Iterator[None]:
    """In the block, loaders read and fill `loaded_models`. Discard it when their files change."""
    token = _loaded_models.set(loaded_models)
    try:
        yield
    finally:
        _loaded_models.reset(token)


def mark_reusable[**P, Model](load: Callable[P, Model]) -> Callable[P, Model]:
    """Decorate a loader whose arguments are hashable. Outside `reuse_models`, nothing is kept."""

    @wraps(load)
    def load_once(*args: P.args, **kwargs: P.kwargs) -> Model:
        if (loaded_models := _loaded_models.get()) is None:
            return load(*args, **kwargs)
        if (key := (load, args, *kwargs.items())) not in loaded_models:
            loaded_models[key] = load(*args, **kwargs)
        model: Model = loaded_models[key]
        return model

    return load_once
