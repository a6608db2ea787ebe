"""Capturing the anchors of verdicts from the published tables."""

import json
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from factmill.curation.anchoring.state import open_anchor_state
from factmill.curation.judgements import Judgements
from factmill.errors import InputError
from factmill.formats.reviews import Review, parse_lists
from factmill.sql.session import Session, read_sql

MAX_SAMPLED_DOCUMENTS = 20


class CaptureRequest(NamedTuple):
    """`source` is the triple whose evidence was shown. It differs from `ids` in a correction."""

    ids: Sequence[str]
    source: Sequence[str]
    verdict: str
    position: int = sys.maxsize


def capture_anchors(session: Session, requests: list[CaptureRequest]) -> list[dict[str, Any]]:
    """Return each verdict's anchors, excerpts, replaces and coexists. `session` has the overlay."""
    items = json.dumps([request._asdict() for request in requests])
    query = read_sql("anchors/capture")
    return session.fetch_records(query, items=items, max_sampled=MAX_SAMPLED_DOCUMENTS)


def backfill_anchors(
    judgements: Judgements, open_overlay: Callable[[], AbstractContextManager[Session]]
) -> Judgements:
    """Anchor the lines that were written by hand or by an earlier version, at their first run."""
    keyed_reviews = judgements.get_keyed_reviews()
    with open_anchor_state(judgements.layout, "verdicts") as anchor_state:
        unanchored_keys = {key for key, review in keyed_reviews.items() if review.replaces is None}
        if pending_keys := unanchored_keys - anchor_state.keys():
            # Before the first run, there are no published tables to read.
            with suppress(InputError), open_overlay() as session:
                anchor_state |= _capture_lines(session, keyed_reviews, pending_keys)
    reviews = [
        (line, review._replace(**parse_lists(anchor_state[key])) if key in anchor_state else review)
        for (line, review), key in zip(judgements.reviews, keyed_reviews, strict=True)
    ]
    return replace(judgements, reviews=reviews)


def _capture_lines(
    session: Session, keyed_reviews: dict[str, Review], pending_keys: set[str]
) -> dict[str, dict[str, Any]]:
    triples = dict(session.query("SELECT key, today FROM review_lines").fetchall())
    # The review page used to mark a correction only by the reasons of two consecutive lines.
    corrections = {
        rejection_key: acceptance_key
        for (acceptance_key, first), (rejection_key, second) in pairwise(keyed_reviews.items())
        if first.reason.startswith("Corrects ") and second.reason.startswith("Corrected to ")
    }
    sources = {acceptance: rejection for rejection, acceptance in corrections.items()}
    requests = {
        key: CaptureRequest(triples[key], triples[sources.get(key, key)], review.verdict, position)
        for position, (key, review) in enumerate(keyed_reviews.items(), start=1)
        if key in pending_keys
    }
    fields = dict(zip(requests, capture_anchors(session, list(requests.values())), strict=True))
    for key in fields.keys() & corrections.keys():
        fields[key]["corrected_to"] = list(keyed_reviews[corrections[key]][:3])
    return fields
