-- reads: triples
-- One row per KB triple of an entity, paginated.
SELECT head_id, relation, tail_id, count(*) OVER () AS total
FROM triples
WHERE origin = 'kb' AND $id IN (head_id, tail_id)
ORDER BY head_id <> $id, relation, head_id, tail_id
LIMIT $limit OFFSET $offset;
