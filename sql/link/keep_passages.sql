-- changes: passages, passage_entities, new_passages
-- A passage that occurs several times is stored once.
DELETE FROM new_passages WHERE passage_id IN (SELECT passage_id FROM passages);
INSERT INTO passages FROM new_passages;

INSERT INTO passage_entities
SELECT passage_id, mention.entity_id, list_sort(list_distinct(list(mention.sentence)))
FROM (SELECT passage_id, unnest(mentions) AS mention FROM new_passages)
GROUP BY passage_id, mention.entity_id;

DELETE FROM new_passages;
