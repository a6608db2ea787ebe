-- reads: kb_entities, labels, relations

-- One row per relation, side, list of types and letter case, with the entities on that side
-- and their triples.
-- Each type that relations.csv gives counts as one. The test slice is excluded.
WITH ends AS (
    SELECT relation, unnest(['head_types', 'tail_types']) AS side, unnest([head_id, tail_id]) AS entity_id
    FROM labels WHERE split <> 'test'
),
typed AS (
    SELECT relation, side, entity_id, types, name = lower(name) AS is_lower_case
    FROM ends JOIN kb_entities USING (entity_id)
    UNION ALL SELECT relation, 'head_types', '', [unnest(given_head_types)], false FROM relations
    UNION ALL SELECT relation, 'tail_types', '', [unnest(given_tail_types)], false FROM relations
)
SELECT relation, side, types, is_lower_case, count(DISTINCT entity_id) AS n_entities, count(*) AS n_triples
FROM typed GROUP BY ALL ORDER BY ALL;
