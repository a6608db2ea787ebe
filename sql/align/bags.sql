-- reads: labels, open_relations, passage_entities, relations, roles, signatures, triples
-- makes: aligned, bags, coverage, instances, pairs

-- instances: one row per passage and ordered pair of different entities in it.
CREATE OR REPLACE VIEW instances AS
SELECT passage_id, head.entity_id AS head_id, tail.entity_id AS tail_id
FROM passage_entities AS head JOIN passage_entities AS tail USING (passage_id)
WHERE head.entity_id <> tail.entity_id;

-- pairs: one row per ordered pair that shares a passage.
CREATE OR REPLACE TABLE pairs AS SELECT head_id, tail_id, count(*) AS n_passages FROM instances GROUP BY ALL;

-- bags: one row per ordered pair that shares a passage, and is in the KB or fits some relation.
CREATE OR REPLACE TABLE bags AS
WITH pair_labels AS (
    SELECT head_id, tail_id, list_sort(list(relation)) AS labels
    FROM labels SEMI JOIN pairs USING (head_id, tail_id)
    GROUP BY ALL
)
SELECT
    head_id, tail_id, split_of(head_id, tail_id) AS split, coalesce(labels, []) AS labels, n_passages
FROM pairs
JOIN roles AS head ON head.entity_id = head_id
JOIN roles AS tail ON tail.entity_id = tail_id
LEFT JOIN pair_labels USING (head_id, tail_id)
WHERE labels IS NOT NULL OR list_has_any(head.head_relations, tail.tail_relations);

-- aligned: one row per KB triple whose entities share a passage. A symmetric one counts once.
CREATE OR REPLACE TABLE aligned AS
SELECT head_id, relation, tail_id, split
FROM labels SEMI JOIN bags USING (head_id, tail_id) JOIN relations USING (relation)
WHERE head_id = head_of(head_id, tail_id, is_symmetric);

-- coverage: one row per relation, with how much there is to learn it from. One that is among the
-- $worded, and is typed or open, can be taught, however few triples it has.
CREATE OR REPLACE TABLE coverage AS
SELECT
    relation,
    (SELECT count(*) FROM triples AS t WHERE t.relation = relations.relation) AS n_triples,
    count(head_id) AS n_aligned,
    count(head_id) FILTER (split = 'train') AS n_train,
    list_contains($worded::VARCHAR[], relation) AND relation IN (
        SELECT relation FROM signatures
        WHERE (len(head_types) > 0 AND len(tail_types) > 0) OR relation IN (FROM open_relations)
    ) AS is_teachable
FROM relations LEFT JOIN aligned USING (relation)
GROUP BY relation;
