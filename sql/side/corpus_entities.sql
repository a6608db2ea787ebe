-- reads: mentioned
-- makes: corpus_entities

-- corpus_entities: one row per entity in a passage, typed if $typed and else untyped.
CREATE OR REPLACE TEMP TABLE corpus_entities AS
SELECT '' AS passage_id, entity_id, name, types
FROM mentioned
WHERE (len(types) > 0) = $typed AND NOT is_value(entity_id)
QUALIFY NOT $typed OR row_number() OVER (ORDER BY md5(entity_id)) <= 50000;
