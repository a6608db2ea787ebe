-- reads: fact_changes
-- One row per run that added or withdrew facts that the KB lacks.
SELECT
    run_id,
    count(*) FILTER (change = 'added') AS n_added,
    count(*) FILTER (change = 'withdrawn') AS n_withdrawn
FROM fact_changes
WHERE NOT in_kb
GROUP BY run_id;
