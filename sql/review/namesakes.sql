-- reads: entities, search_names
-- One row per other entity that shares a name or an alias with this one.
SELECT entity_id, name, types, provisional
FROM entities
WHERE entity_id <> $id AND entity_id IN (
    SELECT entity_id FROM search_names
    WHERE key <> '' AND key IN (SELECT key FROM search_names WHERE entity_id = $id)
)
ORDER BY provisional, entity_id
LIMIT $limit;
