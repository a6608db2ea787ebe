-- reads: documents, contents, previous_contents
-- One row per lost text of $items with a name that some new text has: the text that is its edit,
-- if one can be determined, and up to 20 new texts that have such a name.
WITH items AS (
    SELECT unnest(item)
    FROM unnest(from_json($items, '[{"key": "VARCHAR", "doc_id": "VARCHAR", "names": ["VARCHAR"]}]')) AS given (item)
),
new_documents AS (
    SELECT doc_id, content_id, text, doc_id = path || ':' || line AS is_positional
    FROM (FROM documents ANTI JOIN previous_contents USING (content_id)) JOIN contents USING (content_id)
),
matches AS (
    SELECT key, content_id, items.doc_id = new_documents.doc_id AS has_same_id, is_positional
    FROM (SELECT key, doc_id, unnest(names) AS name FROM items) AS items
    JOIN new_documents ON contains(text, name) AND (name <> '' OR items.doc_id = new_documents.doc_id)
)
SELECT
    key,
    if(
        count(DISTINCT content_id) = 1 OR bool_or(has_same_id AND is_positional IS NOT TRUE),
        min(content_id) FILTER (has_same_id),
        NULL
    ),
    list_sort(list(DISTINCT content_id))[:20]
FROM matches
GROUP BY key;
