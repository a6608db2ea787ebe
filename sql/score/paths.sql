-- reads: $instances, edges
-- makes: local_edges, paths

-- local_edges: one row per passage in the table $instances and edge between two of its entities.
CREATE OR REPLACE TEMP TABLE local_edges AS
SELECT passage_id, head_id, relation_index, tail_id
FROM query_table($instances) JOIN edges USING (head_id, tail_id);

-- paths: one row per pair and path between them: one edge, or two through a third entity of one of
-- their passages. For one edge, `second` is 0.
CREATE OR REPLACE TEMP TABLE paths AS
SELECT DISTINCT one.head_id, two.tail_id, one.relation_index AS first, two.relation_index AS second
FROM local_edges AS one
JOIN local_edges AS two
    ON two.passage_id = one.passage_id AND two.head_id = one.tail_id AND two.tail_id <> one.head_id
UNION ALL
SELECT DISTINCT head_id, tail_id, relation_index, 0 FROM local_edges;
