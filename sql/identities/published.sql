-- reads: entities, mentions, aliases
-- One row per entity of $ids as the last run published it: the documents that spell out its name,
-- and the KB entities that already had that name (its namesakes).
WITH requested AS (FROM entities WHERE entity_id IN (SELECT unnest(from_json($ids, '["VARCHAR"]')))),
name_documents AS (
    SELECT entity_id, list(DISTINCT doc_id) AS doc_ids
    FROM mentions JOIN requested USING (entity_id)
    WHERE name_key(text) = name_key(name)
    GROUP BY entity_id
),
namesake_lists AS (
    SELECT requested.entity_id, list(DISTINCT aliases.entity_id) AS namesakes
    FROM requested JOIN aliases ON name_key(alias) = name_key(name)
    GROUP BY ALL
)
SELECT entity_id AS id, name, array_to_string(types, '|') AS type, doc_ids, namesakes
FROM requested LEFT JOIN name_documents USING (entity_id) LEFT JOIN namesake_lists USING (entity_id);
