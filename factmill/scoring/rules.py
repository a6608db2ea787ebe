"""Rules mined from the KB: inverse, implied and two-step relations. A model keeps its own."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as parquet

from factmill.models.stored import translate_load_errors
from factmill.sql.session import read_sql
from factmill.sql.store import Store

FILE = "rules.parquet"
NAMES = ["first", "second", "relation_index", "n_hits", "n_pairs"]
COLUMNS = pa.schema(dict.fromkeys(NAMES, pa.int64()))


def mine_rules(store: Store, model_directory: Path, **parameters: object) -> None:
    rules = store.query(read_sql("score/rules"), **parameters).to_arrow_table()
    parquet.write_table(rules.cast(COLUMNS), model_directory / FILE)


def load_rules(store: Store, model_directory: Path | None) -> None:
    """Register a model's rules as the table `rules`. A model without a prior has none."""
    rules = COLUMNS.empty_table()
    if model_directory and (model_directory / FILE).exists():
        with translate_load_errors(model_directory / FILE):
            rules = parquet.ParquetFile(model_directory / FILE).read().rename_columns(NAMES)
    store.register_table("rules", rules)
