-- reads: facts
-- One row per fact of an entity that the KB lacks, paginated.
SELECT head_id, head, relation, tail_id, tail, score, status, conflict, count(*) OVER () AS total
FROM facts
WHERE NOT in_kb AND $id IN (head_id, tail_id)
ORDER BY score DESC, fact_id
LIMIT $limit OFFSET $offset;
