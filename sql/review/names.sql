-- reads: entities, judged_entities, decision_lines
-- One row per entity of $ids, with its name as published or else as last recorded.
SELECT entity_id, arg_min(name, rank) AS name
FROM (
    SELECT entity_id, name, 1 AS rank FROM entities WHERE entity_id IN (SELECT unnest($ids::VARCHAR[]))
    UNION ALL SELECT entity_id, name, 2 FROM judged_entities
    UNION ALL SELECT entity_id, name, 3 FROM decision_lines
)
WHERE list_contains($ids::VARCHAR[], entity_id) AND name <> ''
GROUP BY entity_id;
