-- reads: mentions, document_contents
-- One row per document of $doc_ids and spelling of the entity $id in it: the anchors of a split.
SELECT
    doc_id, coalesce(content_id, ''), min(start_char) AS start, arg_min(end_char, start_char),
    if(source IN ('pronoun', 'description'), '', text) AS name
FROM mentions LEFT JOIN document_contents USING (doc_id)
WHERE entity_id = $id AND doc_id IN (SELECT unnest($doc_ids::VARCHAR[]))
GROUP BY doc_id, content_id, name
ORDER BY doc_id, start;
