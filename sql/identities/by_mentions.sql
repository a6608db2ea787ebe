-- reads: documents, spans
-- One row per entity of $entities whose name is now another entity's in most of its documents.
WITH items AS (
    SELECT item.id AS old_id, item.name AS name, unnest(item.doc_ids) AS doc_id
    FROM unnest(from_json($entities, '[{"id": "VARCHAR", "name": "VARCHAR", "doc_ids": ["VARCHAR"]}]')) AS given (item)
),
remaining_documents AS (
    SELECT old_id, name, doc_id, content_id, count(*) OVER (PARTITION BY old_id) AS n_documents
    FROM items JOIN documents USING (doc_id)
),
successor_entities AS (
    SELECT old_id, entity_id
    FROM remaining_documents JOIN spans USING (content_id)
    WHERE name_key(text) = name_key(remaining_documents.name)
    GROUP BY old_id, entity_id, n_documents
    HAVING 2 * count(DISTINCT doc_id) > n_documents
)
SELECT old_id, min(entity_id) FROM successor_entities GROUP BY old_id HAVING count(*) = 1;
