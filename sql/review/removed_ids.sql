-- reads: entities, given_facts, judged_entities, rejected_entities, relations
-- One row per id in the verdicts $facts that is no longer that of an entity or a relation.
-- $ids repeats their entities, to restrict the scan of `entities`. $new_ids are
-- the entities that these verdicts introduce.
WITH input_rows AS (FROM given_facts($facts) WHERE verdict <> 'proposed'),
judged_ids AS (SELECT DISTINCT unnest([head_id, tail_id]) AS entity_id FROM input_rows)
SELECT entity_id AS id
FROM judged_ids
ANTI JOIN (SELECT entity_id FROM entities WHERE entity_id IN (SELECT unnest($ids::VARCHAR[]))) USING (entity_id)
ANTI JOIN judged_entities USING (entity_id)
WHERE NOT is_value(entity_id) AND NOT list_contains($new_ids::VARCHAR[], entity_id)
UNION
SELECT entity_id FROM judged_ids SEMI JOIN rejected_entities USING (entity_id)
UNION
SELECT relation FROM input_rows ANTI JOIN relations USING (relation);
