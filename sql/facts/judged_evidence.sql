-- reads: judged, verdict_excerpts, documents, contents, excerpted
-- changes: excerpts, facts
-- An accepted fact that no passage supports, such as a corrected one, keeps the excerpts that the
-- person saw, for as long as their texts are in the corpus. They have no score. More than twice
-- $context_length characters between the two mentions become ' … '.
DELETE FROM excerpts WHERE fact_id NOT IN (SELECT fact_id FROM excerpted);

-- if rows: judged WHERE verdict = 'accepted'
INSERT INTO excerpts BY NAME
WITH located AS (
    SELECT DISTINCT ON (fact_id, content_id, start)
        fact_id, position, rank, documents.doc_id, content_id, start, "end",
        head_id <> today[1] AS is_turned,
        if(is_turned, [tail_start, tail_end], [head_start, head_end]) AS head,
        if(is_turned, [head_start, head_end], [tail_start, tail_end]) AS tail
    FROM judged
    ANTI JOIN excerpted USING (fact_id)
    JOIN verdict_excerpts AS seen USING (key)
    JOIN documents USING (content_id)
    WHERE verdict = 'accepted' AND problem IS NULL
    ORDER BY fact_id, content_id, start, position DESC, documents.doc_id <> seen.doc_id, documents.doc_id
),
bounded AS (
    SELECT
        *,
        least(head[2], tail[2]) + $context_length AS gap_start,
        greatest(greatest(head[1], tail[1]) - $context_length, gap_start) AS gap_end,
        if(gap_end > gap_start, ' … ', '') AS ellipsis,
        start + gap_end - gap_start - length(ellipsis) AS second_shift,
        if(head[1] < tail[1], start, second_shift) AS head_shift,
        if(head[1] < tail[1], second_shift, start) AS tail_shift
    FROM located
)
SELECT
    fact_id, doc_id,
    if(ellipsis = '', text[start + 1 : "end"], text[start + 1 : gap_start] || ellipsis || text[gap_end + 1 : "end"]) AS text,
    head[1] - head_shift AS head_start, head[2] - head_shift AS head_end,
    tail[1] - tail_shift AS tail_start, tail[2] - tail_shift AS tail_end,
    head[1] AS head_doc_start, head[2] AS head_doc_end, tail[1] AS tail_doc_start, tail[2] AS tail_doc_end,
    row_number() OVER (PARTITION BY fact_id ORDER BY position DESC, bounded.rank) AS rank
FROM bounded JOIN contents USING (content_id)
QUALIFY row_number() OVER (PARTITION BY fact_id ORDER BY position DESC, bounded.rank) <= $max_evidence;

-- if rows: excerpts WHERE score IS NULL
UPDATE facts SET n_documents = document_count
FROM (SELECT fact_id, count(DISTINCT doc_id) AS document_count FROM excerpts WHERE score IS NULL GROUP BY fact_id) AS cited
WHERE facts.fact_id = cited.fact_id;
