"""Loading the same KB and corpus from Parquet and from PostgreSQL.

    python -m benchmarks.databases [--documents 100000] [--triples 1000000]

It starts a server of its own, as the tests do. CPU time includes the server's.
"""

import argparse
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg
import pyarrow as pa
from pyarrow import parquet

from benchmarks.clock import report
from factmill.execution.job import Job
from factmill.layout import Layout
from factmill.settings import Settings
from factmill.tasks.ingest.corpus import ingest_corpus
from factmill.tasks.ingest.kb import ingest_kb
from tests.connectors.servers import PASSWORD, PostgresServer

N_RELATIONS = 50
SENTENCES_PER_DOCUMENT = 20


def build_queries(n_documents: int, n_triples: int) -> dict[str, str]:
    n_entities = n_triples // 10
    return {
        "entities": "SELECT 'Q' || n AS id, 'Name ' || n AS name, 'type' || n % 9 AS type "
        f"FROM generate_series(0, {n_entities - 1}) AS n",
        "triples": f"SELECT 'Q' || n / 10 AS head, 'P' || n % {N_RELATIONS} AS relation, "
        f"'Q' || n::BIGINT * 7919 % {n_entities} AS tail "
        f"FROM generate_series(0, {n_triples - 1}) AS n",
        "documents": "SELECT 'd' || n AS id, repeat('Name ' || n || ' was seen in the company "
        f"of Name ' || n + 1 || '. ', {SENTENCES_PER_DOCUMENT}) AS text "
        f"FROM generate_series(1, {n_documents}) AS n",
    }


def create_table_and_file(
    connection: psycopg.Connection, name: str, query: str, path: Path
) -> None:
    connection.execute(f"CREATE TABLE {name} AS {query}")
    cursor = connection.execute(f"SELECT * FROM {name}")
    columns = list(map(list, zip(*cursor.fetchall(), strict=True)))
    path.parent.mkdir(exist_ok=True)
    parquet.write_table(pa.table(columns, [column.name for column in cursor.description]), path)


def measure_ingestion(label: str, job: Job, server: PostgresServer) -> tuple[float, float]:
    """The server's CPU time is counted when it ends, so it runs for each load alone."""
    server.start()
    start, cpu_start = time.perf_counter(), sum(os.times()[:4])
    ingest_kb(job)
    ingest_corpus(job)
    elapsed = time.perf_counter() - start
    server.stop()
    cpu = sum(os.times()[:4]) - cpu_start
    with job.open_store() as store:
        sizes = (
            f"{store.count_rows('documents'):,} documents, {store.count_rows('triples'):,} triples"
        )
    report(f"{label}: {sizes}", elapsed)
    report("  CPU time", cpu)
    return elapsed, cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=100_000)
    parser.add_argument("--triples", type=int, default=1_000_000)
    options = parser.parse_args()
    os.environ |= {"PGUSER": "mill", "PGPASSWORD": PASSWORD}
    with PostgresServer.run_temporary() as server, TemporaryDirectory() as directory:
        root, url = Path(directory), server.create_database()
        (root / ".factmill").mkdir()
        with server.connect(url) as connection:
            for name, query in build_queries(options.documents, options.triples).items():
                subdirectory = "corpus" if name == "documents" else "kb"
                create_table_and_file(
                    connection, name, query, root / subdirectory / f"{name}.parquet"
                )
            connection.execute("CHECKPOINT")
        server.stop()
        files = measure_ingestion("Parquet", Job(Layout(root, "files"), Settings()), server)
        job = Job(Layout(root, "tables"), Settings(kb=url, corpus=url))
        tables = measure_ingestion("PostgreSQL", job, server)
        measure_ingestion("Again, unchanged", job, server)
    for label, database_seconds, file_seconds in zip(
        ("Elapsed", "CPU"), tables, files, strict=True
    ):
        report(f"{label} time, PostgreSQL to Parquet", database_seconds / file_seconds, "times")


if __name__ == "__main__":
    main()
