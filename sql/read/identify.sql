-- reads: aliases, entities, relations, facts, reviews, review_lines, decisions, decision_lines
-- One row per thing of the $kind that has the id $given or, if none has, that name, or else had it.
-- A reviewed fact may name what has since left the KB, and its verdict can still be changed.
WITH names AS (
    SELECT 'entity' AS kind, entity_id AS id, alias AS name, false AS is_former FROM aliases
    UNION ALL SELECT 'entity', entity_id, name, false FROM entities
    UNION ALL SELECT 'entity', tail_id, tail, false FROM facts WHERE is_value(tail_id)
    UNION ALL SELECT 'entity', unnest([today[1], today[3]]), unnest(given_names), true FROM review_lines
    UNION ALL SELECT 'entity', followed(entity_id), name, true FROM decisions WHERE decision <> 'split'
    UNION ALL SELECT 'relation', relation, name, false FROM relations
    UNION ALL SELECT 'relation', relation, NULL, false FROM reviews
    UNION ALL SELECT 'new entity', entity_id, name, false FROM entities WHERE provisional
    UNION ALL SELECT 'new entity', entity_id, name, true FROM decision_lines WHERE is_provisional(entity_id)
    UNION ALL SELECT 'decided entity', entity_id, unnest([name, if(decision = 'accept', new_id, NULL)]), false FROM decisions
),
given AS (SELECT if($kind IN ('entity', 'relation'), followed($given), $given) AS key),
matches AS (
    SELECT id, if(id = key, 0, 1 + is_former::INTEGER) AS rank
    FROM names, given
    WHERE kind = $kind AND (id = key OR lower(name) = lower($given))
)
SELECT DISTINCT id FROM matches QUALIFY rank = min(rank) OVER () ORDER BY id;
