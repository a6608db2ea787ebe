-- reads: documents, legacy_documents
-- One row per item of $items whose text is known: its document, its content id, and whether the
-- corpus has it. An item with no content id takes that of its document before the upgrade, or else now.
WITH items AS (
    SELECT unnest(item)
    FROM unnest(from_json($items, '[{"key": "VARCHAR", "doc_id": "VARCHAR", "content_id": "VARCHAR"}]')) AS given (item)
),
located AS (
    SELECT key, doc_id, coalesce(nullif(items.content_id, ''), legacy.content_id, documents.content_id) AS content_id
    FROM items LEFT JOIN legacy_documents AS legacy USING (doc_id) LEFT JOIN documents USING (doc_id)
)
SELECT DISTINCT ON (key) key, coalesce(documents.doc_id, located.doc_id), content_id, documents.doc_id IS NOT NULL
FROM located LEFT JOIN documents USING (content_id)
WHERE content_id IS NOT NULL
ORDER BY key, documents.doc_id <> located.doc_id, documents.doc_id;
