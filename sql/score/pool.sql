-- reads: $source, pairs, passage_clusters, passage_entities, relations
-- makes: passage_scores, pooled

CREATE OR REPLACE TEMP MACRO sigmoid(x) AS 1 / (1 + exp(-x));

-- passage_scores: one row per passage and triple with a text score in the table $source.
CREATE OR REPLACE TEMP TABLE passage_scores AS
SELECT
    head_of(head_id, tail_id, is_symmetric) AS head_id,
    relation,
    tail_of(head_id, tail_id, is_symmetric) AS tail_id,
    passage_id,
    max(logit)::DOUBLE AS logit,
    max(bag_logit) AS bag_logit,
    max(reader_logit) AS reader_logit,
    max(verifier_logit)::DOUBLE AS verifier_logit
FROM query_table($source) JOIN relations USING (relation)
WHERE model_id = $model_id
GROUP BY 1, 2, 3, 4;

-- pooled: one row per such triple. `text` is its bag's logit, if the model pools sentences itself.
-- Otherwise it is the mean of the passages' odds, or the best passage's if that exceeds it by more
-- than chance would give. Every passage of the pair counts, also one that scored too low to be
-- stored, unless a $sample_size of them was drawn.
-- The near-duplicates of one text that name the pair share the weight of one.
CREATE OR REPLACE TEMP TABLE pooled AS
WITH members AS (FROM passage_clusters JOIN passage_entities USING (passage_id)),
copies AS (
    SELECT
        head_id, tail_id, head.passage_id,
        1 / count(DISTINCT head.content_id) OVER (PARTITION BY head_id, tail_id, head.cluster_id) AS share
    FROM (SELECT DISTINCT head_id, tail_id FROM passage_scores)
    JOIN members AS head ON head.entity_id = head_id
    JOIN members AS tail ON tail.entity_id = tail_id AND tail.passage_id = head.passage_id
),
surplus AS (SELECT head_id, tail_id, round(sum(1 - share), 6) AS copy_count FROM copies GROUP BY ALL),
weighted AS (
    SELECT *, coalesce(share, 1) AS weight FROM passage_scores LEFT JOIN copies USING (head_id, tail_id, passage_id)
)
SELECT
    head_id, relation, tail_id,
    greatest(least(any_value(n_passages - coalesce(copy_count, 0)), $sample_size::BIGINT), sum(weight), 1) AS n_read,
    coalesce(
        max(bag_logit), greatest(ln(sum(weight * exp(logit)) / n_read), max(logit) - ln(n_read) / 2)
    ) AS text,
    first(passage_id ORDER BY round(logit, 3) DESC, passage_id) AS passage_id,
    max(logit) AS best_logit,
    text + coalesce(max(reader_logit) - best_logit, 0) AS reader,
    sigmoid(max(verifier_logit)) AS verifier_score,
    greatest(sum(weight * sigmoid(logit) ^ 2) - sigmoid(max(logit)) ^ 2, 0) AS repeats
FROM weighted LEFT JOIN pairs USING (head_id, tail_id) LEFT JOIN surplus USING (head_id, tail_id)
GROUP BY head_id, relation, tail_id;
