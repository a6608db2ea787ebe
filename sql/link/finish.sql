-- reads: placements, spans, kb_entities, records, linked, unreadable, unknown_entities
-- reads: duplicate_documents, documents
-- makes: lost_passages, recounted, skipped_input
-- changes: passages, passage_entities, cache, entities, stale_entities
-- lost_passages: one row per passage that occurs in no text any more.
CREATE OR REPLACE TEMP TABLE lost_passages AS
SELECT passage_id FROM passages ANTI JOIN placements USING (passage_id);

DELETE FROM passages WHERE passage_id IN (FROM lost_passages);
DELETE FROM passage_entities WHERE passage_id IN (FROM lost_passages);
DELETE FROM cache WHERE passage_id NOT IN (SELECT passage_id FROM placements);

-- recounted: one row per new entity or value that has gained or lost mentions.
CREATE OR REPLACE TEMP TABLE recounted AS
SELECT DISTINCT entity_id FROM stale_entities ANTI JOIN kb_entities USING (entity_id);
DELETE FROM stale_entities;

-- A new entity has the name and the type that most of its mentions have, and the confidence of its
-- clearest. A recogniser's label is not one of the KB's types, so the model treats such an entity
-- as untyped.
DELETE FROM entities WHERE entity_id IN (FROM recounted);
-- if rows: recounted
INSERT INTO entities
WITH counted AS (
    SELECT entity_id, name, type, label, found_id, max(confidence) AS confidence, count(*) AS n
    FROM spans SEMI JOIN recounted USING (entity_id)
    GROUP BY ALL
),
votes AS (
    SELECT
        entity_id, name, type, label, confidence,
        -- An entity that others were merged into keeps its own name.
        (found_id = entity_id, sum(n) OVER (PARTITION BY entity_id, name)) AS for_name,
        sum(n) OVER (PARTITION BY entity_id, type, label) AS for_type,
        found_id <> entity_id AS is_decided
    FROM counted
)
SELECT
    entity_id,
    first(name ORDER BY for_name DESC, name),
    list_filter([first(type ORDER BY for_type DESC, type, label)], lambda type: type IS NOT NULL),
    first(label ORDER BY for_type DESC, type, label),
    if(bool_or(is_decided), 1, coalesce(max(confidence), 1))
FROM votes
GROUP BY entity_id;

-- skipped_input: one row per KB or corpus record that was skipped.
CREATE OR REPLACE TABLE skipped_input AS
WITH kept AS (
    SELECT source, path, held_by AS digest, count(*) AS n FROM records WHERE held_by IS NOT NULL GROUP BY ALL
)
SELECT
    source, path, line,
    reason || coalesce('; the last good copy is kept (records: ' || n || ')', '') AS reason
FROM unreadable LEFT JOIN kept USING (source, path, digest)
UNION ALL
FROM unknown_entities
UNION ALL
SELECT
    'corpus', later.path, later.line,
    'the id "' || doc_id || '" is already used in ' || used.path
        || coalesce(', line ' || used.line, '')
FROM duplicate_documents AS later JOIN documents AS used USING (doc_id)
UNION ALL
SELECT
    'corpus', path, line,
    'some mentions are left out: no entity has the id "'
        || array_to_string(unknown_ids[:5], '" or "') || '"'
FROM linked JOIN documents USING (content_id)
WHERE unknown_ids IS NOT NULL;
