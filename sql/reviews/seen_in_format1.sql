-- reads: reviews, runs, about
-- One row per verdict published in format 1, with the first run that began after it.
SELECT
    coalesce(
        (SELECT min(runs.run_id) FROM runs WHERE started_at > reviewed_at AND n_facts IS NOT NULL),
        about.run_id
    ) AS run_id,
    [head_id, relation, tail_id, verdict] AS fields, reviewed_at
FROM reviews, about
WHERE format_version = 1;
