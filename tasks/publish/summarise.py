"""Stage: the summary of a run, read from what it published."""

from datetime import datetime

from factmill.execution.job import Job
from factmill.sql.connection import open_published
from factmill.sql.session import Session
from factmill.storage.history import Run
from factmill.storage.registry import Registry
from factmill.summary import LIKELY_SCORE, NewFact, Summary, format_held_note
from factmill.tasks.ingest.staging import format_names, format_problem

MAX_LISTED = 5
# Each relation's best fact ranks first if it is likely, so no relation fills the list.
BEST_FACTS_QUERY = """
    WITH proposed AS NOT MATERIALIZED (FROM facts WHERE NOT in_kb AND status = 'proposed'),
    leaders AS (
        SELECT arg_min(fact_id, (-score, fact_id)) FROM proposed WHERE score >= $likely_score
        GROUP BY relation
    ),
    shown AS (
        SELECT fact_id, score, head, relation, tail FROM proposed
        ORDER BY fact_id IN (FROM leaders) DESC, score DESC, fact_id LIMIT 10
    )
    SELECT score, head, name, tail FROM shown JOIN relations USING (relation)
    ORDER BY score DESC, fact_id
"""
CHANGES_QUERY = """
    SELECT change, count(*) FROM fact_changes
    WHERE run_id = $id AND (NOT in_kb OR change IN ('entered_kb', 'ended'))
        AND change <> 'superseded'
    GROUP BY ALL ORDER BY ALL
"""
# Errors that hold back records rank first. The sources are interleaved.
SKIPPED_QUERY = """
    SELECT path, record, reason FROM (SELECT *, reason LIKE '%last good copy%' AS held FROM skipped)
    ORDER BY row_number() OVER (PARTITION BY source, held ORDER BY path, record, reason),
        held DESC, source
    LIMIT $limit
"""
ADVICE = {
    "needs training": "These relations need training (type `factmill train`)",
    "too few examples": "Too few examples to learn these relations",
}


def summarise_run(job: Job, run: Run) -> Summary:
    model = Registry(job.layout).get_live_model()
    notes = [run.message] if run.message else []
    if model and not run.counts["n_new_facts"]:
        notes.append(_explain_no_facts(run.counts, job.settings.facts.min_score))
    with (
        job.open_store() as store,
        open_published(job.layout.published, store.connection) as connection,
    ):
        published = Session(connection)
        if model or not run.message:
            notes += _build_relation_notes(published)
        if end_count := published.fetch_value("SELECT count(*) FROM facts WHERE end_proposed"):
            notes.append(
                f"KB triples that the text ends: {end_count:,}. They are in the review queue, and "
                "in `facts` with end_proposed."
            )
        if model and model.completeness is not None:
            share = f"{model.completeness:.0%}"
            notes.append(f"Scores take the KB to hold {share} of the facts in the documents.")
        if model:
            notes += _build_precision_notes(published)
        if n_held := run.counts["n_held"]:
            notes.append(format_held_note(n_held))
        if n_skipped := run.counts["n_skipped"]:
            rows = published.query(SKIPPED_QUERY, limit=MAX_LISTED)
            notes.append(f"Set aside: {n_skipped:,}. The table `skipped` lists each.")
            notes += [f"  {format_problem(*row)}" for row in rows.fetchall()]
        best = published.fetch_records(BEST_FACTS_QUERY, likely_score=LIKELY_SCORE)
        changes = published.fetch_dict(CHANGES_QUERY, id=run.run_id)
    start, end = (
        datetime.fromisoformat(timestamp or "") for timestamp in (run.started_at, run.finished_at)
    )
    return Summary(
        workspace=str(job.layout.root),
        run_id=run.run_id,
        seconds=(end - start).total_seconds(),
        model_id=run.model_id,
        validation_ap=model.validation_ap if model else None,
        n_validation=model.n_validation if model else 0,
        counts=run.counts,
        changes=changes,
        notes=notes,
        best=[NewFact(*row.values()) for row in best],
    )


def _explain_no_facts(counts: dict[str, int], min_score: float) -> str:
    if not counts["n_mentions"]:
        return "No new facts, because no name matched."
    if not counts["n_bags"]:
        return "No new facts, because no passage holds two entities whose types fit a relation."
    return f"No new facts: no unreviewed pair that the KB lacks scores {min_score} or more."


def _build_precision_notes(published: Session) -> list[str]:
    (row,) = published.fetch_records("FROM precision WHERE relation IS NULL")
    if not row["n_reviewed"]:
        return ["Precision is unknown until some facts are reviewed."]
    interval = f"{row['reviewed_low']:.2f} to {row['reviewed_high']:.2f}"
    return [f"Reviewed precision: {row['reviewed']:.2f} ({interval}, n = {row['n_reviewed']:,})."]


def _build_relation_notes(published: Session) -> list[str]:
    notes = []
    for state, advice in ADVICE.items():
        query = "SELECT relation FROM relation_coverage WHERE state = $s ORDER BY n_train DESC, 1"
        if names := published.fetch_column(query, s=state):
            notes.append(f"{advice}: {format_names(names, MAX_LISTED)}.")
    return notes
