-- reads: documents, identity_decisions, linked_decisions, names_found
-- makes: titles, content_decisions, stale_contents
-- titles: one row per text in the corpus. It has a title if all its documents agree on one.
-- Where some relation takes dates, it has the date of its earliest document.
CREATE OR REPLACE TEMP TABLE titles AS
SELECT
    content_id, if($with_titles AND min(title) = max(title), min(title)[:300], NULL) AS title,
    min(date) FILTER ($with_dates) AS date
FROM documents
GROUP BY content_id;

-- content_decisions: one row per entity and text in which people have made it another. With no
-- text it holds in all the rest.
CREATE OR REPLACE TEMP TABLE content_decisions AS FROM identity_decisions;

-- stale_contents: the texts that are to be unlinked. It starts with those that a changed decision names,
-- and those that mention the entity of one.
-- if rows: content_decisions
-- if rows: linked_decisions
CREATE OR REPLACE TEMP TABLE stale_contents AS
WITH changed AS (
    (FROM content_decisions EXCEPT FROM linked_decisions)
    UNION ALL (FROM linked_decisions EXCEPT FROM content_decisions)
)
SELECT content_id FROM changed WHERE content_id IS NOT NULL
UNION
SELECT content_id FROM names_found
WHERE found_id IN (SELECT entity_id FROM changed) OR entity_id IN (SELECT entity_id FROM changed WHERE content_id IS NULL);
