-- reads: $pairs, local_roles, pair_sentences
-- makes: sentence_bags

-- sentence_bags: one row per pair in the table $pairs with at least $min_sentences sentences. Its
-- entities have the types that they have in its first.
CREATE OR REPLACE TEMP TABLE sentence_bags AS
WITH aggregated_bags AS (
    SELECT head_id, tail_id, list(pair_sentences ORDER BY draw) AS sentences
    FROM pair_sentences
    WHERE bag_size >= $min_sentences
    GROUP BY head_id, tail_id
)
SELECT
    pairs.*, sentences,
    head.shown_types AS head_types,
    tail.shown_types AS tail_types,
    list_sort(list_intersect(head.head_relations, tail.tail_relations)) AS fitting_relations
FROM query_table($pairs) AS pairs
JOIN aggregated_bags USING (head_id, tail_id)
JOIN local_roles AS head ON head.entity_id = head_id AND head.passage_id = sentences[1].passage_id
JOIN local_roles AS tail ON tail.entity_id = tail_id AND tail.passage_id = sentences[1].passage_id
ORDER BY head_id, tail_id;
