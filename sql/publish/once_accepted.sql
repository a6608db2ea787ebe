-- reads: fact_changes, about
-- One row per triple that an earlier run may have written back.
SELECT DISTINCT [head_id, relation, tail_id]
FROM fact_changes
WHERE status = 'accepted' AND run_id < (SELECT run_id FROM about);
