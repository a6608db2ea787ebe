-- reads: entities, passage_entities

-- The types that get an embedding: the most common among the entities in the passages.
SELECT type
FROM (SELECT unnest(types) AS type FROM entities SEMI JOIN passage_entities USING (entity_id))
GROUP BY type
ORDER BY count(*) DESC, type
LIMIT 2000;
