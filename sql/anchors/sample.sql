-- reads: mentions, entities, document_contents
-- One row per document that names the entity $id, up to $max_sampled: the anchors of a decision.
-- Other spellings count only if none is its canonical name, since an undone merge may take them away.
WITH name_mentions AS (
    SELECT doc_id, start_char, end_char, text, name_key(text) = name_key(name) AS is_canonical
    FROM mentions JOIN entities USING (entity_id)
    WHERE entity_id = $id AND source NOT IN ('pronoun', 'description')
    QUALIFY is_canonical = max(is_canonical) OVER ()
)
SELECT doc_id, coalesce(content_id, ''), min(start_char), arg_min(end_char, start_char), arg_min(text, start_char)
FROM name_mentions LEFT JOIN document_contents USING (doc_id)
GROUP BY doc_id, content_id
ORDER BY doc_id
LIMIT $max_sampled;
