-- reads: entities, search_names, decisions, id_map
-- One row per entity that has $text as its id, or all its $words in one name. The closest first.
WITH matched_rows AS (
    (
        SELECT entity_id, (NOT starts_with(key, search_key($text)))::INTEGER AS distance, strlen(key) AS size
        FROM search_names
        WHERE search_key($longest) <> '' AND contains(key, search_key($longest))
            AND (len($words::VARCHAR[]) = 1 OR list_bool_and([contains(key, word) FOR word IN [search_key(w) FOR w IN $words::VARCHAR[]]]))
        ORDER BY distance, size, entity_id
        LIMIT 20 * $limit
    )
    UNION ALL
    SELECT followed($text), -1, 0
    UNION ALL
    -- A former name resolves to its entity's current id.
    SELECT followed(entity_id), 1, strlen(name) FROM decisions
    WHERE decision <> 'split' AND search_key($text) <> '' AND contains(search_key(name), search_key($text))
)
SELECT entity_id, name, types, provisional
FROM (SELECT entity_id, min((distance, size)) AS sort_key FROM matched_rows GROUP BY entity_id)
JOIN entities USING (entity_id)
ORDER BY sort_key, name, entity_id
LIMIT $limit;
