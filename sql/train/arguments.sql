-- reads: kb_entities, labels

-- One row per entity in a sample of at most $limit, with the relations of which it is a head, and
-- those of which it is a tail. The test slice is excluded.
WITH sample AS (
    FROM kb_entities WHERE NOT is_value(entity_id) ORDER BY md5(entity_id) LIMIT $limit
),
as_head AS (
    SELECT head_id AS entity_id, list(DISTINCT relation) AS relations FROM labels WHERE split <> 'test' GROUP BY ALL
),
as_tail AS (
    SELECT tail_id AS entity_id, list(DISTINCT relation) AS relations FROM labels WHERE split <> 'test' GROUP BY ALL
)
SELECT name, types, coalesce(as_head.relations, []), coalesce(as_tail.relations, [])
FROM sample LEFT JOIN as_head USING (entity_id) LEFT JOIN as_tail USING (entity_id);
