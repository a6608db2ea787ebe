-- reads: fact_changes
-- One row per fact that the KB lacks and that the run $run withdrew, paginated.
SELECT head_id, relation, tail_id, previous_score, count(*) OVER () AS total
FROM fact_changes
WHERE run_id = $run AND change = 'withdrawn' AND NOT in_kb
ORDER BY previous_score DESC, fact_id
LIMIT $limit OFFSET $offset;
