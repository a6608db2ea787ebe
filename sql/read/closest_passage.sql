-- reads: mentions, passages, documents
-- One row: the passage in which $head and one of $tail_ids are closest, with their offsets in it.
WITH closest AS (
    SELECT
        doc_id, passages.start_char, passages.end_char, head.text AS head_text, tail.text AS tail_text,
        head.start_char - passages.start_char AS head_start, head.end_char - passages.start_char AS head_end,
        tail.start_char - passages.start_char AS tail_start, tail.end_char - passages.start_char AS tail_end,
        head.start_char AS head_doc_start, tail.start_char AS tail_doc_start
    FROM (FROM mentions WHERE entity_id = $head) AS head
    JOIN (FROM mentions WHERE entity_id IN (SELECT unnest($tail_ids::VARCHAR[]))) AS tail USING (doc_id)
    JOIN passages USING (doc_id)
    WHERE least(head.start_char, tail.start_char) >= passages.start_char
        AND greatest(head.end_char, tail.end_char) <= passages.end_char
    ORDER BY abs(head.start_char - tail.start_char), doc_id, passages.start_char, head.start_char
    LIMIT 1
)
SELECT closest.*, path, extracted_text FROM closest JOIN documents USING (doc_id);
