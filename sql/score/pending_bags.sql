-- reads: scored_bags, sentence_pairs
-- makes: pending_pairs
-- changes: scored_bags, text_scores

-- A bag's scores hold while it has the same passages and its entities keep their types.
DELETE FROM scored_bags
WHERE model_id = $model_id AND (head_id, tail_id, bag_hash) NOT IN (FROM sentence_pairs);
DELETE FROM text_scores
WHERE model_id = $model_id
    AND (head_id, tail_id) NOT IN (SELECT head_id, tail_id FROM scored_bags WHERE model_id = $model_id);

-- pending_pairs: one row per bag that the model has yet to read.
CREATE OR REPLACE TEMP TABLE pending_pairs AS
FROM sentence_pairs ANTI JOIN (FROM scored_bags WHERE model_id = $model_id) USING (head_id, tail_id);
