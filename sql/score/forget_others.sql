-- changes: inferred_types, scored, scored_bags, text_scores

-- Only one model's text scores are kept between runs.
DELETE FROM scored WHERE model_id IS DISTINCT FROM $model_id;
DELETE FROM scored_bags WHERE model_id IS DISTINCT FROM $model_id;
DELETE FROM text_scores WHERE model_id IS DISTINCT FROM $model_id;
DELETE FROM inferred_types;
