-- reads: mentions, passages
-- One row: how often $head is mentioned, how often one of $tail_ids is, and in how many passages both are.
WITH relevant AS (FROM mentions WHERE entity_id = $head OR entity_id IN (SELECT unnest($tail_ids::VARCHAR[]))),
shared AS (
    SELECT doc_id
    FROM relevant JOIN passages USING (doc_id)
    WHERE relevant.start_char >= passages.start_char AND relevant.end_char <= passages.end_char
    GROUP BY doc_id, passages.start_char
    HAVING count(DISTINCT entity_id = $head) = 2
)
SELECT count(*) FILTER (entity_id = $head), count(*) FILTER (entity_id <> $head), (SELECT count(*) FROM shared)
FROM relevant;
