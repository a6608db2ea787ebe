-- reads: passage_entity_types, passage_roles, passages, scored
-- makes: passage_hashes, to_score, pending_passages
-- changes: scored, text_scores

-- A text score holds while its passage exists and the entities in it keep their names and types,
-- and while the $shared_inputs, such as the templates, stay the same.
CREATE OR REPLACE TEMP TABLE passage_hashes AS
SELECT passage_id, hash(bit_xor(role_hash), $shared_inputs::VARCHAR) AS types_hash
FROM passage_entity_types
GROUP BY passage_id;

DELETE FROM scored WHERE model_id = $model_id AND (passage_id, types_hash) NOT IN (FROM passage_hashes);
DELETE FROM text_scores
WHERE model_id = $model_id
    AND passage_id NOT IN (SELECT passage_id FROM scored WHERE model_id = $model_id);

CREATE OR REPLACE TEMP TABLE pending_passages AS
FROM passage_hashes ANTI JOIN (FROM scored WHERE model_id = $model_id) USING (passage_id);

-- to_score: one row per passage that the model has yet to read. Sorted by length.
CREATE OR REPLACE TEMP TABLE to_score AS
SELECT passage_id, types_hash, text, context, mentions, entities
FROM pending_passages JOIN passages USING (passage_id) JOIN passage_roles('pending_passages') USING (passage_id)
ORDER BY length(text) // 100, passage_id;
