"""A model's ranking of the evaluation pairs, against their gold triples."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from factmill.models.calibration.metrics import compute_average_precision
from factmill.sql.session import read_sql
from factmill.sql.store import Store
from factmill.storage.registry import ModelMetadata


def select_gold_slice(store: Store, split: str) -> None:
    """Use the triples of `split` in the workspace's KB as the gold set."""
    from factmill.models.calibration.propensity import MIN_KB_PAIR_COUNT

    store.run("evaluate/stage")
    store.run("evaluate/slice", split=split, min_kb_pair_count=MIN_KB_PAIR_COUNT)


def query_ranking(store: Store) -> pa.Table:
    """The columns are relation, score and hit."""
    return store.query(read_sql("evaluate/ranking")).to_arrow_table()


def evaluate_splits(
    store: Store, metadata: ModelMetadata, model_directory: Path
) -> Iterator[tuple[float | None, int]]:
    """Yield the average precision and gold triple count of validation, and then of test."""
    from factmill.scoring.blending import compute_evaluation_scores

    compute_evaluation_scores(store, metadata, model_directory)
    for split in ("validation", "test"):
        select_gold_slice(store, split)
        _, scores, hits = (column.to_numpy() for column in query_ranking(store).columns)
        n_true = store.count_rows("gold")
        yield compute_average_precision(scores, hits, n_true) if n_true else None, n_true
