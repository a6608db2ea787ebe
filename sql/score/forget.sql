-- changes: scored, scored_bags, text_scores

-- Delete the text scores of $model_id, which a retrained model may share with an earlier one.
DELETE FROM scored WHERE model_id = $model_id;
DELETE FROM scored_bags WHERE model_id = $model_id;
DELETE FROM text_scores WHERE model_id = $model_id;
