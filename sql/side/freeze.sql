-- reads: inferred_types, instances, labels, mentioned, passage_entities, passages
-- makes: counted_entities, counted_pairs, counted_passages

-- counted_passages: one row per text of a passage. It stays the same if it is linked anew.
CREATE OR REPLACE TEMP TABLE counted_passages AS
SELECT DISTINCT md5_number_lower(text) AS text_hash FROM passages ORDER BY ALL;

-- counted_entities: one row per entity in a passage, with its corpus-wide statistics.
CREATE OR REPLACE TEMP TABLE counted_entities AS
WITH counts AS (SELECT entity_id, count(*) AS n_passages FROM passage_entities GROUP BY ALL),
guessed AS (
    SELECT entity_id, list({'type': type, 'confidence': confidence} ORDER BY type) AS guesses
    FROM inferred_types GROUP BY ALL
)
SELECT entity_id, n_passages, types, confidence, coalesce(guesses, []) AS guesses
FROM mentioned JOIN counts USING (entity_id) LEFT JOIN guessed USING (entity_id)
ORDER BY entity_id;

-- counted_pairs: one row per unordered pair that several passages name, or that the KB relates.
CREATE OR REPLACE TEMP TABLE counted_pairs AS
WITH related AS (SELECT DISTINCT least(head_id, tail_id) AS one_id, greatest(head_id, tail_id) AS other_id, true AS in_kb FROM labels),
counts AS (
    SELECT head_id AS one_id, tail_id AS other_id, count(*) AS n_passages
    FROM instances WHERE head_id < tail_id GROUP BY ALL
)
SELECT counts.* FROM counts LEFT JOIN related USING (one_id, other_id)
WHERE n_passages > 1 OR in_kb
ORDER BY ALL;
