"""A cache of values computed from a text. An entry is deleted with its passage."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from factmill.sql.store import Store, compute_digest, compute_file_digest


def get_or_compute(
    store: Store,
    namespace: str,
    texts: Mapping[str, str],
    compute: Callable[[list[str]], Sequence[bytes]],
) -> dict[str, bytes]:
    """`texts` maps each text to its passage id. `namespace` identifies the `compute` function."""
    keys = {compute_digest(namespace, text): text for text in texts}
    store.register_table("lookup_keys", pa.table({"key": pa.array(keys, pa.string())}))
    cached_rows = store.query("SELECT key, value FROM cache SEMI JOIN lookup_keys USING (key)")
    values = {keys[key]: value for key, value in cached_rows.fetchall()}
    if missing := {text: key for key, text in keys.items() if text not in values}:
        values.update(zip(missing, compute(list(missing)), strict=True))
        store.insert("cache", [(key, texts[text], values[text]) for text, key in missing.items()])
    return values


class Embedder:
    """A stored encoder, which is loaded only when some text is not in the cache."""

    def __init__(self, store: Store, model_directory: Path, device: str) -> None:
        self.store, self.model_directory, self.device = store, model_directory, device

    @cached_property
    def namespace(self) -> str:
        """A digest of the weights, so that equal encoders share entries."""
        weights = sorted(self.model_directory.rglob("*.safetensors"))
        return compute_digest(self.model_directory.name, list(map(compute_file_digest, weights)))

    @cached_property
    def embed(self) -> Callable[[Sequence[str]], NDArray[np.float32]]:
        from factmill.models.device import choose_device
        from factmill.models.side.phrases import load_phrase_encoder

        return load_phrase_encoder(self.model_directory, choose_device(self.device))

    def embed_cached(self, texts: Mapping[str, str]) -> dict[str, NDArray[np.float32]]:
        values = get_or_compute(
            self.store, self.namespace, texts, lambda batch: list(map(bytes, self.embed(batch)))
        )
        return {text: np.frombuffer(values[text], np.float32) for text in texts}
