-- reads: documents, mentions
-- One row per document that mentions an entity, paginated.
SELECT doc_id, title, date, n_mentions, coalesce(spellings, []) AS spellings, count(*) OVER () AS total
FROM (
    SELECT doc_id, count(*) AS n_mentions, list_sort(list(DISTINCT text) FILTER (source NOT IN ('pronoun', 'description'))) AS spellings
    FROM mentions WHERE entity_id = $id GROUP BY doc_id
)
JOIN documents USING (doc_id)
ORDER BY n_mentions DESC, doc_id
LIMIT $limit OFFSET $offset;
