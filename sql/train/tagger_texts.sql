-- reads: contents, documents
-- One row per text that the tagger learns from: a sample of about $max_characters in all. A long
-- text gives its opening, unless there are too few others.
WITH used AS (FROM contents SEMI JOIN documents USING (content_id)),
shares AS (
    SELECT
        content_id,
        least(length(text), greatest($max_characters // count(*) OVER (), 10000)) AS taken
    FROM used
),
sample AS (FROM shares QUALIFY sum(taken) OVER (ORDER BY content_id) - taken < $max_characters)
SELECT text[:taken] AS text, given FROM used JOIN sample USING (content_id) ORDER BY content_id;
