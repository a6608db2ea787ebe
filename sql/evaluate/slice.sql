-- reads: aligned, instances, labels, passage_entities
-- changes: gold, judged_pairs

-- A split of the workspace's KB: its aligned triples, among the pairs of that split whose absence from
-- the KB is informative. Those are in a covered passage, which is defined without a model: its shares
-- of KB pairs, as in score/coverage.sql, sum to $min_kb_pair_count. If a passage has only one pair,
-- one of its entities must have a triple.
INSERT INTO gold SELECT head_id, relation, tail_id FROM aligned WHERE split = $split;
INSERT INTO judged_pairs
WITH related AS (SELECT DISTINCT least(head_id, tail_id) AS head_id, greatest(head_id, tail_id) AS tail_id FROM labels),
shares AS (
    SELECT passage_id, 1 / count(*) OVER (PARTITION BY head_id, tail_id) AS kb_pair_count
    FROM instances SEMI JOIN related USING (head_id, tail_id)
),
known_passages AS (
    SELECT passage_id FROM shares GROUP BY ALL HAVING sum(kb_pair_count) >= $min_kb_pair_count
    UNION
    SELECT passage_id FROM passage_entities GROUP BY ALL
    HAVING count(*) = 2 AND bool_or(entity_id IN (SELECT unnest([head_id, tail_id]) FROM related))
)
SELECT DISTINCT head_id, tail_id
FROM instances
WHERE split_of(head_id, tail_id) = $split AND (
    passage_id IN (FROM known_passages)
    OR (least(head_id, tail_id), greatest(head_id, tail_id)) IN (FROM related)
);
