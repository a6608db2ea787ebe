-- reads: redirects, kb_entities, aliases
-- One row per id of $ids: its current id and, if the KB lists that, its names.
WITH input_rows AS (
    SELECT id, coalesce(new_id, id) AS entity_id
    FROM unnest(from_json($ids, '["VARCHAR"]')) AS items (id) LEFT JOIN redirects ON old_id = id
),
names AS (
    SELECT entity_id, list(alias) AS names FROM aliases SEMI JOIN input_rows USING (entity_id)
    WHERE role <> 'blocked'
    GROUP BY entity_id
)
SELECT id, entity_id, if(name IS NULL, NULL, coalesce(names, [name]))
FROM input_rows LEFT JOIN kb_entities USING (entity_id) LEFT JOIN names USING (entity_id);
