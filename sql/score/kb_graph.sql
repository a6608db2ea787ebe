-- reads: labels, passage_entities, relations, spelled_values, triples
-- makes: degrees, edges, entity_counts, kb_triples, listed_edges, relation_indexes

-- relation_indexes: one row per relation in $relations, with its position from 1.
CREATE OR REPLACE TEMP TABLE relation_indexes AS
SELECT unnest($relations) AS relation, generate_subscripts($relations, 1) AS relation_index;

-- kb_triples: one row per KB triple of such a relation, if some passage names one of its ends.
-- $with_test is false while a model is fitted or judged.
CREATE OR REPLACE TEMP TABLE kb_triples AS
SELECT head_id, relation_index, tail_id, is_symmetric
FROM labels
JOIN relation_indexes USING (relation)
JOIN relations USING (relation)
WHERE ($with_test OR split <> 'test')
    AND (head_id IN (SELECT entity_id FROM passage_entities) OR tail_id IN (SELECT entity_id FROM passage_entities));

-- edges: one row per KB triple and direction. In the reverse direction, the relation's
-- index is negative.
CREATE OR REPLACE TEMP TABLE edges AS
SELECT head_id, relation_index, tail_id FROM kb_triples
UNION ALL
SELECT tail_id, -relation_index, head_id FROM kb_triples WHERE NOT is_symmetric;

-- listed_edges: the edges that lead from an entity, with a value as the KB spells it, since how many
-- spellings it has is up to the documents.
CREATE OR REPLACE TEMP TABLE listed_edges AS
FROM edges WHERE NOT is_value(head_id) AND NOT is_value(tail_id)
UNION ALL
SELECT head_id, relation_index, tail_id
FROM triples JOIN relation_indexes USING (relation) LEFT JOIN spelled_values USING (head_id, relation, tail_id)
WHERE is_value(tail_id) AND head_id IN (SELECT entity_id FROM passage_entities)
GROUP BY ALL
HAVING $with_test OR bool_and(split_of(head_id, coalesce(spelled_id, tail_id)) <> 'test');

-- entity_counts: one row per entity and relation, negative where it is the tail, with its triples.
CREATE OR REPLACE TEMP TABLE entity_counts AS
WITH symmetric_indexes AS (SELECT relation_index FROM relation_indexes JOIN relations USING (relation) WHERE is_symmetric),
counts AS (SELECT head_id AS entity_id, relation_index, count(*) AS n FROM listed_edges GROUP BY ALL)
FROM counts
UNION ALL
SELECT entity_id, -relation_index, n FROM counts SEMI JOIN symmetric_indexes USING (relation_index);

-- degrees: one row per entity, with how many others the KB relates it to. More than 2 count as 2.
CREATE OR REPLACE TEMP TABLE degrees AS
SELECT head_id AS entity_id, if(min(tail_id) = max(tail_id), 1, 2) AS n FROM listed_edges GROUP BY ALL;
