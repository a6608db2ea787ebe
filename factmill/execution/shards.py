"""Maps a function over batches of rows, in this process or on a cluster through Parquet files."""

import shutil
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from uuid import uuid4

import pyarrow as pa
from pyarrow import parquet

from factmill.atomic import replace_atomically
from factmill.errors import FactmillError
from factmill.execution.job import Job

Tables = dict[str, pa.Table]  # Rows to add, by the table's name.
BatchProcessor = Callable[[pa.Table], Tables]
# A table's rows, in the order of its first column: those with one of some keys there, or all.
Lookups = Callable[[str, Collection[str] | None], pa.Table]

_lock = threading.Lock()
_processors: dict[Path, BatchProcessor] = {}


def map_batches(
    job: Job,
    initialize: Callable[[Lookups], BatchProcessor],
    batches: Iterable[pa.Table],
    lookup: Lookups = lambda *_: pa.table({}),
    tables: Iterable[str] = (),
) -> Iterator[Tables]:
    """`initialize` is called once in each worker process, and may look up rows of `tables`."""
    # Next to the database: `try` takes no lock, and has its own database in another directory.
    root = job.layout.database.with_name("shards")
    shutil.rmtree(root, ignore_errors=True)
    if not job.cluster:
        yield from map(initialize(lookup), batches)
        return
    (directory := root / uuid4().hex).mkdir(parents=True)
    try:
        for name in tables:
            _write_table(lookup(name, None), directory / f"{name}.parquet")
        shards = (
            _write_table(batch, directory / str(index) / "batch.parquet")
            for index, batch in enumerate(batches)
        )
        for output_directory in job.cluster(partial(_process_shard, initialize), shards):
            yield {path.stem: _read_table(path) for path in output_directory.glob("*.parquet")}
            shutil.rmtree(output_directory.parent, ignore_errors=True)
    finally:
        shutil.rmtree(root, ignore_errors=True)


def _process_shard(initialize: Callable[[Lookups], BatchProcessor], shard: Path) -> Path:
    """Runs on a worker, one shard at a time. Each attempt writes to its own directory."""
    if not shard.exists():
        raise FactmillError(
            f"A Dask worker cannot see {shard}. The workspace must be on storage that every worker "
            "has at the same path."
        )
    directory, output_directory = shard.parent.parent, shard.with_name(uuid4().hex)
    with _lock:
        if directory not in _processors:
            _processors.clear()
            _processors[directory] = initialize(_build_lookup(directory))
        for name, rows in _processors[directory](_read_table(shard)).items():
            _write_table(rows, output_directory / f"{name}.parquet")
    return output_directory


def _build_lookup(directory: Path) -> Lookups:
    from pyarrow import compute

    read = cache(_read_table)

    def lookup(name: str, keys: Collection[str] | None) -> pa.Table:
        rows = read(directory / f"{name}.parquet")
        if keys is None:
            return rows
        return rows.filter(compute.is_in(rows.column(0), pa.array(list(keys), pa.string())))

    return lookup


def _write_table(rows: pa.Table, path: Path) -> Path:
    path.parent.mkdir(exist_ok=True)
    with replace_atomically(path) as temporary_path:
        parquet.write_table(rows, temporary_path)
    return path


def _read_table(path: Path) -> pa.Table:
    return parquet.ParquetFile(path).read()
