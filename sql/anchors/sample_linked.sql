-- reads: names_found, documents
-- One row per id of $ids that the linker has given, with its first mention in up to $max_sampled texts.
WITH sampled AS (
    SELECT found_id, content_id, min(doc_id) AS doc_id, arg_min((start_char, end_char, text), start_char) AS mention
    FROM names_found JOIN documents USING (content_id)
    WHERE found_id IN (SELECT unnest(from_json($ids, '["VARCHAR"]')))
        AND start_char >= 0 AND source NOT IN ('pronoun', 'description')
    GROUP BY found_id, content_id
    QUALIFY row_number() OVER (PARTITION BY found_id ORDER BY content_id) <= $max_sampled
)
SELECT
    found_id,
    list({doc_id: doc_id, content_id: content_id, start: mention[1], "end": mention[2], text: mention[3]} ORDER BY doc_id)
FROM sampled
GROUP BY found_id;
