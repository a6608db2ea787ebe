"""Verdicts as tables: in the store, or as an overlay on the published tables between runs."""

import hashlib
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import duckdb

from factmill.curation.anchoring.capture import backfill_anchors
from factmill.curation.anchoring.resolution import resolve_verdicts
from factmill.curation.decision_map import DecisionMap
from factmill.curation.id_map import follow_identities
from factmill.curation.journal import parse_time
from factmill.curation.judgements import Judgements, MissingJudgementsError
from factmill.errors import InputError
from factmill.formats.reviews import serialize_line
from factmill.layout import Layout
from factmill.sql.connection import open_published
from factmill.sql.session import Session
from factmill.summary import LIKELY_SCORE
from factmill.values import define_value_macros, is_value

logger = logging.getLogger(__name__)


def compute_reviews_digest(layout: Layout) -> str:
    """Return a hash of the verdict and decision files, or "" if neither exists."""
    contents = [path.read_bytes() for path in (layout.reviews, layout.identities) if path.exists()]
    return hashlib.sha256(b"\0".join(contents)).hexdigest() if contents else ""


def load_reviews(store: Session, layout: Layout) -> Judgements:
    """Make `id_map`, `reviews` and `verdicts` in the store. Call it while holding the lock.

    The result's faults include the decisions that need review.
    """
    judgements = Judgements.read(layout)
    judgements.check_no_missing_lines()
    judgements = backfill_anchors(judgements, partial(open_with_overlay, layout))
    decisions = DecisionMap(store, judgements)
    follow_identities(store, judgements, decisions)
    resolve_verdicts(store, judgements, decisions)
    _load_judgements(store, judgements)
    problems = [(layout.identities.name, *problem) for problem in decisions.list_problems(store)]
    return replace(judgements, faults=[*judgements.faults, *problems])


def list_judgement_problems(layout: Layout, linked_store: Session | None) -> list[str]:
    """Return errors in verdicts and decisions. `linked_store` is None before linking has run."""
    try:
        judgements = load_reviews(linked_store, layout) if linked_store else Judgements.read(layout)
        judgements.check_no_missing_lines()
    except InputError as error:
        return [str(error)]
    faults = list(judgements.faults)
    if linked_store:
        query = "SELECT line, problem FROM unmatched_verdicts ORDER BY line"
        rows = linked_store.query(query).fetchall()
        faults += [(layout.reviews.name, line, problem) for line, problem in rows]
    return [f"{name}, line {line}: {reason}" for name, line, reason in faults]


def overlay_reviews(session: Session, layout: Layout) -> None:
    """Shadow some published tables with views that include the latest verdicts and decisions."""
    judgements = Judgements.read(layout)
    judgements.check_no_missing_lines()
    tables = session.fetch_column("SELECT table_name FROM duckdb_tables()")
    if "review_lines" not in tables:
        session.run("facts/macros")
        session.run("read/macros")
        define_value_macros(session)
        if "id_map" not in tables:
            session.run("read/format1")
        if "verdict_targets" not in tables:
            session.run("read/format7")
        if "stated_periods" not in tables:
            session.run("read/undated")
        session.run("temporal/macros")
    _load_judgements(session, judgements)
    for name in ("temporal/corrections", "temporal/overlay", "reviews/overlay"):
        session.run(name)


def refresh_precision(session: Session) -> None:
    """Recompute `precision`. Call it after `overlay_reviews`."""
    target = session.fetch_value("SELECT target FROM published.precision")
    session.run("reviews/precision", target=target, likely_score=LIKELY_SCORE)


@contextmanager
def open_with_overlay(layout: Layout) -> Iterator[Session]:
    """Yield a session on the published tables with the review overlay."""
    with _open_published_session(layout) as session:
        overlay_reviews(session, layout)
        yield session


@contextmanager
def open_for_queries(layout: Layout) -> Iterator[Session]:
    """Yield a session with the overlay, or without it if published verdicts are missing."""
    with _open_published_session(layout) as session:
        published_digest = session.fetch_value("SELECT reviews_digest FROM about")
        if published_digest != compute_reviews_digest(layout):
            try:
                overlay_reviews(session, layout)
                refresh_precision(session)
            except MissingJudgementsError as error:
                logger.warning("%s\nThese are the tables of the last run.", error)
        yield session


@contextmanager
def _open_published_session(layout: Layout) -> Iterator[Session]:
    """Yield a session on the published tables. A DuckDB error is raised as InputError."""
    try:
        with open_published(layout.published) as connection:
            yield Session(connection)
    except duckdb.Error as error:
        raise InputError(str(error)) from None


def _load_judgements(session: Session, judgements: Judgements) -> None:
    review_runs, decision_runs = judgements.list_first_runs()
    keys = list(judgements.get_keyed_reviews())
    reviews = [
        serialize_line(review._replace(anchors=()))
        | {"key": keys[index], "line": line, "position": index + 1, "first_run": review_runs[index]}
        | {"reviewed_at": parse_time(review.reviewed_at)}
        for index, (line, review) in enumerate(judgements.reviews)
    ]
    active_decisions = set(judgements.list_active_decisions())
    decisions = [
        decision._replace(anchors=())._asdict()
        | {"is_active": decision in active_decisions, "first_run": run_id}
        | {"decided_at": parse_time(decision.decided_at)}
        for (_, decision), run_id in zip(judgements.decisions, decision_runs, strict=True)
    ]
    has_values = any(is_value(review.tail_id) for _, review in judgements.reviews)
    session.run("reviews/compare_values" if has_values else "reviews/compare_ids")
    session.run("identities/macros")
    session.run("identities/decisions", lines=json.dumps(decisions, default=str))
    session.run("reviews/log", lines=json.dumps(reviews, default=str))
