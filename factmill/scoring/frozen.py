"""Corpus statistics at training time. They are stored in the model's directory, so that a later
document changes only the facts whose pairs it mentions."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as parquet

from factmill.atomic import replace_atomically
from factmill.models.stored import translate_load_errors
from factmill.sql.store import Store

TYPE_PREDICTION = pa.struct({"type": pa.string(), "confidence": pa.float64()})
# The last table is written last, so its file marks a complete set.
TABLES = {
    "passages": pa.schema({"text_hash": pa.uint64()}),
    "pairs": pa.schema({"one_id": pa.string(), "other_id": pa.string(), "n_passages": pa.int64()}),
    "entities": pa.schema(
        {
            "entity_id": pa.string(),
            "n_passages": pa.int64(),
            "types": pa.list_(pa.string()),
            "confidence": pa.float64(),
            "guesses": pa.list_(TYPE_PREDICTION),
        }
    ),
}


def is_frozen(model_directory: Path) -> bool:
    return _get_table_path(model_directory, "entities").exists()


def freeze_counts(store: Store, model_directory: Path) -> None:
    """`inferred_types` must have been filled from the whole corpus."""
    store.build_table("counted_entities")
    for name, schema in TABLES.items():
        rows = store.connection.table(f"counted_{name}").to_arrow_table().cast(schema)
        with replace_atomically(_get_table_path(model_directory, name)) as temporary_path:
            parquet.write_table(rows, temporary_path, compression="zstd")


def load_frozen_tables(store: Store, model_directory: Path) -> None:
    """Provide the inputs of side/frozen.sql. Until a model has its own, they are empty."""
    import pyarrow.dataset as dataset  # It imports pandas, which an idle run does not need.

    for name, schema in TABLES.items():
        rows = schema.empty_table()
        if is_frozen(model_directory):
            with translate_load_errors(path := _get_table_path(model_directory, name)):
                rows = dataset.dataset(path)
        store.register_table(f"stored_{name}", rows)


def _get_table_path(model_directory: Path, name: str) -> Path:
    return model_directory / f"corpus_{name}.parquet"
