-- reads: relations, entities, judged_entities, reviews, verdicts, negatives
-- One row per triple of $triples, in their order, with the fields that validate and record a verdict.
WITH input_rows AS (
    SELECT item_index, ids[1] AS head_id, ids[2] AS relation, ids[3] AS tail_id
    FROM unnest(from_json($triples, '[["VARCHAR"]]')) WITH ORDINALITY AS items (ids, item_index)
),
keyed_rows AS (
    SELECT
        input_rows.*, head_types, tail_types,
        fact_id_of(head_of(head_id, tail_id, is_symmetric), relation, tail_of(head_id, tail_id, is_symmetric)) AS fact_id
    FROM input_rows LEFT JOIN relations USING (relation)
),
last_reviews AS (SELECT fact_id, max(reviewed_at) AS last_reviewed_at FROM reviews GROUP BY ALL)
SELECT
    coalesce(head.name, old_head.name) AS head_name,
    array_to_string(coalesce(head.types, old_head.types), '|') AS head_type,
    coalesce(tail.name, old_tail.name) AS tail_name,
    array_to_string(coalesce(tail.types, old_tail.types), '|') AS tail_type,
    fact_id, head_types, tail_types, last_reviewed_at, verdict, reason,
    EXISTS (FROM negatives AS n WHERE n.head_id = keyed_rows.head_id AND n.relation = keyed_rows.relation) AS has_negatives
FROM keyed_rows
LEFT JOIN last_reviews USING (fact_id)
LEFT JOIN (SELECT fact_id, verdict, reason FROM verdicts) USING (fact_id)
LEFT JOIN entities AS head ON head.entity_id = head_id
LEFT JOIN entities AS tail ON tail.entity_id = tail_id
LEFT JOIN judged_entities AS old_head ON old_head.entity_id = head_id
LEFT JOIN judged_entities AS old_tail ON old_tail.entity_id = tail_id
ORDER BY item_index;
