-- reads: documents, names_found

-- One row per reason for which the linker dropped spans, with the commonest of them.
WITH counted AS (
    SELECT label AS reason, text, count(*) AS n
    FROM names_found JOIN documents USING (content_id)
    WHERE source = 'dropped'
    GROUP BY ALL
)
SELECT reason, sum(n)::BIGINT AS n_spans, first(text ORDER BY n DESC, text) AS example
FROM counted
GROUP BY reason
ORDER BY n_spans DESC, reason;
