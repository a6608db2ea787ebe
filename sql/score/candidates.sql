-- reads: edges, entity_counts, pair_distances, kb_triples, local_edges, passage_scores, paths
-- reads: pooled, entity_salience, relation_indexes, rules, triple_coverage
-- makes: candidates

-- candidates: one row per pooled triple, with the features that models/calibration/features.py
-- describes, taken from its best passage. None tells what the KB says of the pair itself, which a
-- missing fact may not have. That is in `label`, `pair_known` and `implied`.
-- While $fitting, a rule's confidence leaves out the triple that it is applied to.
CREATE OR REPLACE TEMP TABLE candidates AS
WITH proposed AS (
    SELECT
        pooled.*, relation_index, split_of(head_id, tail_id) AS split,
        (kb_triples.is_symmetric IS NOT NULL)::INTEGER AS label
    FROM pooled
    JOIN relation_indexes USING (relation)
    LEFT JOIN kb_triples USING (head_id, relation_index, tail_id)
),
matched_rules AS (
    SELECT
        head_id, relation_index, tail_id, second,
        n_hits - if($fitting AND split = 'train', label, 0) AS n_others,
        n_others / (n_pairs + 3) AS confidence
    FROM proposed JOIN paths USING (head_id, tail_id) JOIN rules USING (first, second, relation_index)
    WHERE n_others >= 2
),
by_rules AS (
    SELECT
        head_id, relation_index, tail_id,
        max(confidence) FILTER (second = 0) AS implied,
        max(confidence) FILTER (second <> 0) AS best_rule,
        sum(confidence) FILTER (second <> 0) AS all_rules
    FROM matched_rules GROUP BY ALL
),
by_pair AS (SELECT head_id, tail_id, count(*) AS n FROM edges GROUP BY ALL),
as_head AS (SELECT entity_id AS head_id, relation_index, n FROM entity_counts),
as_tail AS (SELECT entity_id AS tail_id, -relation_index AS relation_index, n FROM entity_counts),
-- The passage's other pairs with the relation: any, those with this head, those with this tail.
related AS (
    SELECT DISTINCT passage_id, head_id, abs(relation_index) AS relation_index, tail_id, 1 AS n
    FROM local_edges
),
passage_totals AS (SELECT passage_id, relation_index, count(*) / 2 AS n FROM related GROUP BY ALL),
head_here AS (
    SELECT
        p.head_id, p.relation_index, p.tail_id,
        count(*) AS n, max(closeness) AS closeness, max(overlap) AS overlap
    FROM proposed AS p
    JOIN local_edges AS e USING (passage_id, head_id, relation_index)
    JOIN pair_distances ON pair_distances.passage_id = p.passage_id AND pair_distances.head_id = p.tail_id AND pair_distances.tail_id = e.tail_id
    GROUP BY ALL
),
tail_here AS (
    SELECT
        p.head_id, p.relation_index, p.tail_id,
        count(*) AS n, max(closeness) AS closeness, max(overlap) AS overlap
    FROM proposed AS p
    JOIN local_edges AS e USING (passage_id, tail_id, relation_index)
    JOIN pair_distances ON pair_distances.passage_id = p.passage_id AND pair_distances.head_id = p.head_id AND pair_distances.tail_id = e.head_id
    GROUP BY ALL
),
competing_candidates AS (
    SELECT
        passage_id, head_id, relation, tail_id,
        max(logit) OVER (PARTITION BY passage_id, relation) - logit AS behind_best_pair,
        max(logit) OVER (PARTITION BY passage_id, relation, tail_id) - logit AS behind_best_head,
        max(logit) OVER (PARTITION BY passage_id, relation, head_id) - logit AS behind_best_tail,
        max(logit) OVER (PARTITION BY passage_id, head_id, tail_id) - logit AS behind_best_relation
    FROM passage_scores
)
SELECT
    p.head_id, p.relation, p.tail_id, p.relation_index, split, label, coverage,
    coalesce(by_pair.n, 0) > label AS pair_known,
    coalesce(implied, 0) AS implied,
    head.confidence * tail.confidence AS entities_real,
    NOT (is_provisional(p.head_id) OR is_provisional(p.tail_id)) AS is_listed,
    NOT head.is_new AS in_training_corpus,

    text, reader, verifier_score, ln(1 + repeats) AS repeats,
    behind_best_pair, behind_best_head, behind_best_tail, behind_best_relation,

    ln(1 + pair_distances.characters) AS distance,
    least(pair_distances.sentences, 3) AS sentences_apart,
    ln(1 + n_together) AS together,
    head.mentions AS head_mentions, tail.mentions AS tail_mentions,
    head.share AS head_share, tail.share AS tail_share,
    head.dominance AS head_dominance, tail.dominance AS tail_dominance,
    head.opens AS head_opens, tail.opens AS tail_opens,
    head.place AS head_place, tail.place AS tail_place,
    head.peers AS head_peers, tail.peers AS tail_peers,
    head.companions AS head_companions, tail.companions AS tail_companions,
    head.frequency AS head_frequency, tail.frequency AS tail_frequency,
    ln(1 + greatest(as_head.n - label - coalesce(head_here.n, 0), 0)) AS head_elsewhere,
    ln(1 + greatest(as_tail.n - label - coalesce(tail_here.n, 0), 0)) AS tail_elsewhere,

    sqrt(coalesce(best_rule, 0)) AS best_rule,
    ln(1 + coalesce(all_rules, 0)) AS all_rules,
    ln(1 + coalesce(passage_totals.n, 0) - coalesce(related.n, 0)) AS relation_here,
    (relation_here = 0)::INTEGER AS none_here,
    ln(1 + coalesce(head_here.n, 0)) AS head_here,
    ln(1 + coalesce(tail_here.n, 0)) AS tail_here,
    coalesce(tail_here.closeness, 0) AS near_known_head,
    coalesce(head_here.closeness, 0) AS near_known_tail,
    coalesce(tail_here.overlap, 0) AS with_known_head,
    coalesce(head_here.overlap, 0) AS with_known_tail
FROM proposed AS p
JOIN triple_coverage USING (head_id, relation, tail_id)
JOIN competing_candidates USING (passage_id, head_id, relation, tail_id)
JOIN pair_distances USING (passage_id, head_id, tail_id)
LEFT JOIN by_rules USING (head_id, relation_index, tail_id)
LEFT JOIN by_pair USING (head_id, tail_id)
LEFT JOIN as_head USING (head_id, relation_index)
LEFT JOIN as_tail USING (tail_id, relation_index)
LEFT JOIN passage_totals USING (passage_id, relation_index)
LEFT JOIN related USING (passage_id, head_id, relation_index, tail_id)
LEFT JOIN head_here USING (head_id, relation_index, tail_id)
LEFT JOIN tail_here USING (head_id, relation_index, tail_id)
JOIN entity_salience AS head ON head.passage_id = p.passage_id AND head.entity_id = p.head_id
JOIN entity_salience AS tail ON tail.passage_id = p.passage_id AND tail.entity_id = p.tail_id;
