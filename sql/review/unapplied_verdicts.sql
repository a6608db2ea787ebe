-- reads: judged
-- One row per verdict that is active but does not apply, paginated.
SELECT head_id, relation, tail_id, verdict, line, problem, count(*) OVER () AS total
FROM judged
WHERE problem IS NOT NULL
ORDER BY fact_id, position
LIMIT $limit OFFSET $offset;
