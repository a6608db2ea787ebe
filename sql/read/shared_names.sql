-- reads: mentions, ambiguous_mentions
-- One row per ambiguous name that may be one of two entities, within $max_distance of the other.
WITH ambiguous_spans AS (
    SELECT doc_id, start_char, unnest(candidates) AS entity_id, text FROM ambiguous_mentions WHERE entity_id IS NULL
),
named AS (SELECT doc_id, start_char, entity_id FROM mentions UNION ALL SELECT * EXCLUDE text FROM ambiguous_spans)
SELECT DISTINCT text
FROM ambiguous_spans AS one JOIN named AS other USING (doc_id)
WHERE one.entity_id IN ($head, $tail) AND other.entity_id IN ($head, $tail) AND one.entity_id <> other.entity_id
    AND abs(one.start_char - other.start_char) BETWEEN 1 AND $max_distance
ORDER BY text
LIMIT 5;
