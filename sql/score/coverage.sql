-- reads: degrees, edges, frozen_pairs, frozen_passages, local_edges, passage_scores, passages, pooled
-- makes: pair_shares, triple_coverage

-- pair_shares: one row per passage and unordered pair in it that the KB or the reader relates.
-- `kb_pair_count` is 1 for a pair of the KB that only this passage names. One that others name too may have
-- come from any of them, and is shared among them. `predicted_pair_count` is the same by the reader's scores.
CREATE OR REPLACE TEMP TABLE pair_shares AS
WITH related AS (
    SELECT passage_id, head_id, tail_id, 1 AS in_kb, 0 AS stated FROM local_edges
    UNION ALL
    SELECT passage_id, head_id, tail_id, 0, sigmoid(logit) FROM passage_scores
    WHERE split_of(head_id, tail_id) IN ('train', 'validation') OR ($with_test AND split_of(head_id, tail_id) = 'test')
),
unordered AS (
    SELECT
        passage_id, least(head_id, tail_id) AS one_id, greatest(head_id, tail_id) AS other_id,
        max(in_kb) AS in_kb, max(stated) AS stated
    FROM related
    GROUP BY ALL
),
ages AS (
    SELECT passage_id, md5_number_lower(text) NOT IN (FROM frozen_passages) AS is_new
    FROM passages SEMI JOIN unordered USING (passage_id)
),
counts AS (
    SELECT one_id, other_id, sum(n_passages) AS n_passages
    FROM frozen_pairs SEMI JOIN unordered USING (one_id, other_id)
    GROUP BY ALL
)
SELECT
    passage_id, one_id, other_id,
    in_kb / frozen_count(n_passages, is_new) AS kb_pair_count, stated / frozen_count(n_passages, is_new) AS predicted_pair_count
FROM unordered JOIN ages USING (passage_id) LEFT JOIN counts USING (one_id, other_id);

-- triple_coverage: one row per pooled triple, with the probability that the KB knows a passage
-- which states it. The pair's triples are excluded. models/calibration/propensity.py has the weights.
CREATE OR REPLACE TEMP TABLE triple_coverage AS
WITH totals AS (SELECT passage_id, sum(kb_pair_count) AS kb_pair_count, sum(predicted_pair_count) AS predicted_pair_count FROM pair_shares GROUP BY ALL),
known_pairs AS (SELECT DISTINCT head_id, tail_id, 1 AS n FROM edges),
by_passage AS (
    SELECT
        s.head_id, s.relation, s.tail_id,
        (coalesce(head.n, 0) > coalesce(known_pairs.n, 0))::INTEGER
            + (coalesce(tail.n, 0) > coalesce(known_pairs.n, 0))::INTEGER AS n_known_entities,
        sigmoid(least(greatest(
            $start + $per_entity * n_known_entities
                + $per_held * (coalesce(totals.kb_pair_count, 0) - coalesce(own_pair.kb_pair_count, 0))
                + $per_expected * (coalesce(totals.predicted_pair_count, 0) - coalesce(own_pair.predicted_pair_count, 0)),
        -30), 30)) * sigmoid(logit) / sigmoid(best_logit) AS coverage
    FROM passage_scores AS s
    JOIN pooled USING (head_id, relation, tail_id)
    LEFT JOIN known_pairs USING (head_id, tail_id)
    LEFT JOIN totals ON totals.passage_id = s.passage_id
    LEFT JOIN pair_shares AS own_pair ON own_pair.passage_id = s.passage_id
        AND own_pair.one_id = least(s.head_id, s.tail_id) AND own_pair.other_id = greatest(s.head_id, s.tail_id)
    LEFT JOIN degrees AS head ON head.entity_id = s.head_id
    LEFT JOIN degrees AS tail ON tail.entity_id = s.tail_id
)
SELECT head_id, relation, tail_id, max(coverage) AS coverage
FROM by_passage
GROUP BY head_id, relation, tail_id;
