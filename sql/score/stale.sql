-- reads: passage_entity_types, blended_counts, blended_edges, blended_passages, degrees, edges
-- reads: entity_counts, passage_clusters, passage_entities, relation_indexes, scores, text_scores
-- makes: changed_passages, affected_instances, affected_passages, affected_scores, stale_pairs
-- makes: current_counts
-- Find the pairs whose scores may have changed, and the inputs of their features.

-- changed_passages: one row per passage that was added, removed or rescored. One that is gone
-- has no state.
CREATE OR REPLACE TEMP TABLE changed_passages AS
WITH parts AS (
    SELECT passage_id, hash(hash(role_hash, confidence)) AS part FROM passage_entity_types
    UNION ALL
    SELECT passage_id, hash(hash(cluster_id, content_id)) FROM passage_clusters
    UNION ALL
    SELECT passage_id, hash(hash(head_id, relation, tail_id, logit, bag_logit, reader_logit, verifier_logit)) FROM text_scores
),
current_rows AS (SELECT passage_id, bit_xor(part) AS state FROM parts GROUP BY ALL)
SELECT passage_id, current_rows.state
FROM current_rows FULL JOIN blended_passages AS old USING (passage_id)
WHERE current_rows.state IS DISTINCT FROM old.state;

-- current_counts: each entity's triples by relation, and under the index 0 its degree.
CREATE OR REPLACE TEMP TABLE current_counts AS
FROM entity_counts UNION ALL SELECT entity_id, 0, n FROM degrees;

-- stale_pairs: one row per ordered pair to score again.
CREATE OR REPLACE TEMP TABLE stale_pairs AS
WITH changed_edges AS (
    (FROM edges EXCEPT FROM blended_edges) UNION ALL (FROM blended_edges EXCEPT FROM edges)
),
recounted AS (
    (FROM current_counts EXCEPT FROM blended_counts) UNION ALL (FROM blended_counts EXCEPT FROM current_counts)
),
-- A triple between two of a passage's entities is context for all its pairs.
ends AS (FROM passage_entities WHERE entity_id IN (SELECT head_id FROM changed_edges)),
invalid_passages AS (
    SELECT passage_id FROM changed_passages
    UNION
    SELECT passage_id
    FROM ends AS head JOIN ends AS tail USING (passage_id)
    SEMI JOIN changed_edges ON head_id = head.entity_id AND tail_id = tail.entity_id
),
members AS (
    SELECT passage_id, entity_id FROM passage_entities SEMI JOIN invalid_passages USING (passage_id)
    UNION
    SELECT passage_id, unnest(entity_ids) FROM blended_passages SEMI JOIN changed_passages USING (passage_id)
),
counted_scores AS (
    SELECT head_id, relation_index, tail_id FROM scores JOIN relation_indexes USING (relation)
    WHERE EXISTS (FROM recounted)
)
SELECT head.entity_id AS head_id, tail.entity_id AS tail_id
FROM members AS head JOIN members AS tail USING (passage_id)
UNION
SELECT head_id, tail_id FROM counted_scores AS s
SEMI JOIN recounted AS r ON r.entity_id = head_id AND r.relation_index IN (0, s.relation_index)
UNION
SELECT head_id, tail_id FROM counted_scores AS s
SEMI JOIN recounted AS r ON r.entity_id = tail_id AND r.relation_index IN (0, -s.relation_index);

-- affected_passages: one row per passage that names a stale pair.
CREATE OR REPLACE TEMP TABLE affected_passages AS
SELECT DISTINCT passage_id
FROM (FROM passage_entities WHERE entity_id IN (SELECT head_id FROM stale_pairs)) AS head
JOIN (FROM passage_entities WHERE entity_id IN (SELECT tail_id FROM stale_pairs)) AS tail USING (passage_id)
SEMI JOIN stale_pairs ON head_id = head.entity_id AND tail_id = tail.entity_id
WHERE head.entity_id <> tail.entity_id;

CREATE OR REPLACE TEMP VIEW affected_scores AS FROM text_scores SEMI JOIN affected_passages USING (passage_id);
CREATE OR REPLACE TEMP VIEW affected_instances AS
WITH members AS (FROM passage_entities SEMI JOIN affected_passages USING (passage_id))
SELECT passage_id, head.entity_id AS head_id, tail.entity_id AS tail_id
FROM members AS head JOIN members AS tail USING (passage_id)
WHERE head.entity_id <> tail.entity_id;
