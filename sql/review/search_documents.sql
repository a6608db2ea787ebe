-- reads: documents
-- One row per document that has $text in its id or title.
SELECT doc_id, title, date
FROM documents
WHERE contains(lower(doc_id), lower($text)) OR contains(lower(title), lower($text))
LIMIT $limit;
