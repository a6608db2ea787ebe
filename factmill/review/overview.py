"""Request handlers for the workspace's state, runs and precision estimates."""

from dataclasses import asdict

from pydantic import NonNegativeInt

from factmill.curation.overlay import refresh_precision
from factmill.operations.export import FORMATS
from factmill.operations.health import get_status
from factmill.review.tables import PAGE_SIZE, Json, Tables
from factmill.storage.history import History

NEEDS_REVIEW_COUNT = """
    SELECT (SELECT count(*) FROM unmatched_verdicts) + count(*)
    FROM skipped WHERE source = 'reviews' AND path = $path
"""


def get_state(tables: Tables) -> Json:
    """Return the state that all pages share. The client polls it to detect changes."""
    session, layout = tables.session, tables.layout
    status = get_status(layout, None)
    return {
        "workspace": layout.root.name,
        "relations": session.fetch_records("SELECT relation, name FROM relations ORDER BY name"),
        "formats": [*FORMATS, "neo4j"],
        "run_id": session.fetch_value("SELECT run_id FROM about"),
        "last_run": asdict(status.last_run) if status.last_run else None,
        "problem": status.problem,
        "needs_review_count": session.fetch_value(NEEDS_REVIEW_COUNT, path=layout.identities.name),
        "verdicts_version": tables.verdicts_version,
    }


def get_overview(tables: Tables) -> Json:
    refresh_precision(tables.session)
    return {
        "all": tables.session.fetch_records("FROM precision WHERE relation IS NULL")[0],
        "relations": tables.fetch_rows("relations"),
        "bins": tables.fetch_rows("score_bins"),
    }


def get_runs(tables: Tables, offset: NonNegativeInt = 0) -> Json:
    """Return a page of runs from the history, which includes failed and running ones."""
    run_by_id = {run.run_id: run for run in History(tables.layout).read_runs()}
    if last_run := get_status(tables.layout, None).last_run:  # It detects a killed run.
        run_by_id[last_run.run_id] = last_run
    changes = {row["run_id"]: row for row in tables.fetch_rows("run_changes")}
    page = list(reversed(run_by_id.values()))[offset : offset + PAGE_SIZE]
    rows = [asdict(run) | changes.get(run.run_id, {}) for run in page]
    return {"rows": rows, "total": len(run_by_id)}


def get_withdrawn(tables: Tables, run: str, offset: NonNegativeInt = 0) -> Json:
    return tables.fetch_triple_page("withdrawn", offset, run=run)
