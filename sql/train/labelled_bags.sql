-- reads: instances, labels, relations, roles, verdicts
-- makes: labelled_bags

-- labelled_bags: one row per ordered pair that shares a passage and fits one of the model's
-- relations, with those that the KB or a person gives it, and those on which a person has ruled.
-- What was accepted automatically is no label.
CREATE OR REPLACE TEMP TABLE labelled_bags AS
WITH pairs AS (SELECT head_id, tail_id, count(*) AS n_passages FROM instances GROUP BY ALL),
in_kb AS (SELECT head_id, tail_id, list(relation) AS known FROM labels GROUP BY ALL),
reviewed_pairs AS (
    SELECT head_id, relation, tail_id, verdict FROM verdicts
    UNION
    SELECT tail_id, relation, head_id, verdict FROM verdicts JOIN relations USING (relation) WHERE is_symmetric
),
by_pair AS (
    SELECT
        head_id, tail_id,
        list(relation) FILTER (verdict = 'accepted') AS accepted,
        list(relation) FILTER (verdict = 'rejected') AS rejected
    FROM reviewed_pairs
    GROUP BY ALL
)
SELECT
    head_id, tail_id, split_of(head_id, tail_id) AS split, n_passages,
    list_sort([
        name FOR name IN list_intersect(list_concat(known, accepted, []), $relations)
        IF NOT coalesce(list_contains(rejected, name), false)
    ]) AS labels,
    list_sort(list_intersect(list_concat(accepted, rejected, []), $relations)) AS verified
FROM pairs
JOIN roles AS head ON head.entity_id = head_id
JOIN roles AS tail ON tail.entity_id = tail_id
LEFT JOIN in_kb USING (head_id, tail_id)
LEFT JOIN by_pair USING (head_id, tail_id)
WHERE list_has_any(head.head_relations, tail.tail_relations);
