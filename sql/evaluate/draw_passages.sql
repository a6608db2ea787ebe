-- reads: instances, judged_pairs, text_scores
-- changes: drawn_scores

-- The text scores of $size passages of each judged pair that has at least two, sampled by a hash.
INSERT INTO drawn_scores
FROM text_scores
SEMI JOIN (
    FROM instances SEMI JOIN judged_pairs USING (head_id, tail_id)
    QUALIFY count(*) OVER (PARTITION BY head_id, tail_id) >= 2
        AND row_number() OVER (PARTITION BY head_id, tail_id ORDER BY passage_id) <= $size
) USING (passage_id, head_id, tail_id)
WHERE model_id = $model_id;
