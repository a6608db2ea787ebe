-- reads: labels, passage_entities

-- One row per relation, side (0 for the head, 1 for the tail) and entity of a passage that has a
-- triple on that side. The test slice is excluded. `relation` is an index in $relations.
WITH arguments AS (
    SELECT relation, unnest([0, 1]) AS side, unnest([head_id, tail_id]) AS entity_id
    FROM labels WHERE split <> 'test' AND list_contains($relations, relation)
)
SELECT DISTINCT list_position($relations, relation) - 1 AS relation, side, entity_id
FROM arguments SEMI JOIN passage_entities USING (entity_id);
