-- reads: facts, precision, relation_coverage, verdicts
-- One row per relation: its training examples, its review progress, and `n_needed`, the minimum
-- number of further verdicts for a threshold, assuming that all are acceptances.
--
-- With r rejections among n verdicts, Wilson's interval lies over the target t once
-- n (1 - t) - r >= 1.96 sqrt(t (1 - t) n). That is a quadratic in sqrt(n).
WITH thresholds AS (
    SELECT relation, count(*) OVER above AS n, count_if(verdict = 'rejected') OVER above AS r
    FROM facts JOIN (SELECT fact_id, verdict FROM verdicts) USING (fact_id)
    WHERE supported AND NOT in_kb
    WINDOW above AS (PARTITION BY relation ORDER BY score DESC)
    UNION ALL
    SELECT relation, 0, 0 FROM relation_coverage
),
shortfalls AS (
    SELECT
        relation,
        1.96 * sqrt(target * (1 - target)) AS b,
        ceil(((b + sqrt(b * b + 4 * (1 - target) * r)) / (2 * (1 - target))) ** 2) - n AS shortfall
    FROM thresholds JOIN precision USING (relation)
),
progress AS (
    SELECT
        relation,
        count(*) FILTER (status = 'proposed') AS n_open,
        count(*) FILTER (status = 'proposed' AND score >= threshold) AS n_open_above,
        count(*) FILTER (status = 'accepted') AS n_accepted,
        count(*) FILTER (status = 'rejected') AS n_rejected
    FROM facts JOIN precision USING (relation)
    WHERE NOT in_kb
    GROUP BY relation
)
SELECT
    precision.*, n_triples, n_aligned, state,
    coalesce(n_open, 0) AS n_open, n_open_above, n_accepted, n_rejected, n_needed
FROM relation_coverage
JOIN precision USING (relation)
LEFT JOIN progress USING (relation)
JOIN (SELECT relation, greatest(min(shortfall), 1)::INTEGER AS n_needed FROM shortfalls GROUP BY relation) USING (relation)
ORDER BY n_triples DESC, relation;
