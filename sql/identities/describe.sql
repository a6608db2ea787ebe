-- reads: entities, judged_entities, decision_lines
-- One row with the name and the types of the entity $id, as published or else as last recorded.
SELECT name, array_to_string(types, '|') AS type
FROM (
    SELECT 1 AS rank, name, types FROM entities WHERE entity_id = $id
    UNION ALL SELECT 2, name, types FROM judged_entities WHERE entity_id = $id
    UNION ALL SELECT 3, name, [] FROM decision_lines WHERE entity_id = $id
)
ORDER BY rank
LIMIT 1;
