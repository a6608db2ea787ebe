-- reads: given_facts, reviews, verdicts
-- One row per triple of $facts, in their order, with its active verdict. `revision`
-- counts its lines in reviews.jsonl, so every verdict and every undo increments it.
SELECT
    fact_id,
    coalesce(revision, 0) AS revision,
    coalesce(verdicts.verdict, 'proposed') AS verdict,
    coalesce(reason, '') AS reason,
    reviewer, reviewed_at, periods
FROM given_facts($facts)
LEFT JOIN (SELECT fact_id, count(*) AS revision FROM reviews GROUP BY fact_id) USING (fact_id)
LEFT JOIN verdicts USING (fact_id)
ORDER BY position;
