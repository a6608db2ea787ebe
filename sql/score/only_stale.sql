-- reads: scores, stale_pairs
-- makes: fresh_scores
-- changes: pooled
-- The other pairs of the affected passages are only context.
DELETE FROM pooled WHERE NOT EXISTS (
    FROM stale_pairs AS stale WHERE stale.head_id = pooled.head_id AND stale.tail_id = pooled.tail_id
);

-- fresh_scores: one row per triple of a stale pair that the live model scores.
CREATE OR REPLACE TEMP TABLE fresh_scores AS FROM scores LIMIT 0;
