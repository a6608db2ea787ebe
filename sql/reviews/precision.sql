-- reads: facts, verdicts, relations
-- makes: precision
-- precision: one row per relation, and one with no relation for all of them.
--
-- Agreement is the share of held-out facts scoring $likely_score or more that the KB has, without
-- those of low propensity. Reviewed precision is the share of reviewed new facts that people
-- accepted. The threshold is the lowest score above which the interval of reviewed precision lies
-- over $target. Agreement cannot set it: it counts the facts that the KB has, and says little of
-- those that it lacks.
CREATE OR REPLACE TEMP TABLE precision AS
WITH reviewed AS (
    SELECT relation, score, verdict = 'accepted' AS hit
    FROM facts JOIN (SELECT fact_id, verdict FROM verdicts) USING (fact_id)
    WHERE supported AND NOT in_kb
),
thresholds AS (
    SELECT relation, score, wilson(count_if(hit) OVER above, count(*) OVER above, -1) AS low
    FROM reviewed
    WINDOW above AS (PARTITION BY relation ORDER BY score DESC)
),
examples AS (
    SELECT relation, in_kb AS agrees, NULL AS hit FROM facts
    WHERE held_out AND score >= $likely_score AND coalesce(coverage, 1) >= 0.5
    UNION ALL SELECT relation, NULL, hit FROM reviewed
    UNION ALL SELECT relation, NULL, NULL FROM relations
),
counts AS (
    SELECT
        relation,
        count(agrees) AS n_held_out, count(*) FILTER (agrees) AS n_agree,
        count(hit) AS n_reviewed, count(*) FILTER (hit) AS n_accepted
    FROM examples
    GROUP BY ROLLUP (relation)
)
SELECT
    relation,
    n_held_out, n_agree / nullif(n_held_out, 0) AS agreement,
    wilson(n_agree, n_held_out, -1) AS agreement_low, wilson(n_agree, n_held_out, 1) AS agreement_high,
    n_reviewed, n_accepted / nullif(n_reviewed, 0) AS reviewed,
    wilson(n_accepted, n_reviewed, -1) AS reviewed_low, wilson(n_accepted, n_reviewed, 1) AS reviewed_high,
    $target::DOUBLE AS target,
    threshold,
    CASE
        WHEN relation IS NULL OR threshold IS NOT NULL THEN NULL
        WHEN coalesce(wilson(n_reviewed, n_reviewed, -1), 0) < $target THEN 'too few examples'
        ELSE 'no score reaches the target'
    END AS note
FROM counts
LEFT JOIN (SELECT relation, min(score) AS threshold FROM thresholds WHERE low >= $target GROUP BY ALL) USING (relation)
ORDER BY relation NULLS FIRST;
