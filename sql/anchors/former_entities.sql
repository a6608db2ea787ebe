-- reads: mentions
-- One row per entity that the last run published with a name which overlaps one of $spans.
WITH spans AS (
    SELECT unnest(item)
    FROM unnest(from_json($spans, '[{"doc_id": "VARCHAR", "start_char": "BIGINT", "end_char": "BIGINT"}]')) AS given (item)
)
SELECT DISTINCT entity_id
FROM mentions JOIN spans USING (doc_id)
WHERE mentions.start_char < spans.end_char AND spans.start_char < mentions.end_char
    AND source NOT IN ('pronoun', 'description')
ORDER BY entity_id;
