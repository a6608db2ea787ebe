"""Helpers for the workspaces that released versions made. README.md describes them."""

import tarfile
from pathlib import Path

import duckdb

from factmill import Workspace

CHANGES = (
    "SELECT run_id, fact_id, change, score, previous_score, head_id, relation, tail_id, in_kb, "
    "status FROM fact_changes ORDER BY run_id, fact_id"
)


def extract_workspace(archive_name, output_directory):
    with tarfile.open(Path(__file__).with_name(archive_name)) as archive:
        archive.extractall(output_directory, filter="data")
    return Workspace(output_directory / "workspace")


def get_triples(workspace, status):
    query = "SELECT head_id, relation, tail_id FROM facts WHERE status = ? ORDER BY ALL"
    return list(workspace.sql(query, [status]).itertuples(index=False, name=None))


def get_written_back(workspace):
    with duckdb.connect(workspace.path / "mine.duckdb") as connection:
        query = "SELECT head, relation, tail FROM accepted_facts ORDER BY ALL"
        return connection.sql(query).fetchall()
