-- reads: instances, labelled_bags, passage_roles, passages
-- makes: sampled_passages, training_bags, training_passages

-- training_passages: one row per passage to train on, with its pairs of the training split.
-- Past $max_passages it is a sample, in which passages with and without a label alternate.
CREATE OR REPLACE TEMP TABLE training_bags AS
FROM labelled_bags WHERE split = 'train' OR (split = 'none' AND ($with_new_entities OR len(verified) > 0));

CREATE OR REPLACE TEMP TABLE sampled_passages AS
WITH usable AS (
    SELECT passage_id, bool_or(len(labels) > 0) AS has_label, bool_or(len(verified) > 0) AS is_verified
    FROM instances JOIN training_bags USING (head_id, tail_id)
    GROUP BY passage_id
)
SELECT passage_id
FROM usable
ORDER BY NOT is_verified, row_number() OVER (PARTITION BY has_label ORDER BY passage_id), has_label DESC
LIMIT $max_passages;

CREATE OR REPLACE TEMP TABLE training_passages AS
WITH pairs AS (
    SELECT
        passage_id,
        list({'head': head_id, 'tail': tail_id, 'labels': labels, 'verified': verified, 'bag_size': n_passages})
            AS examples
    FROM instances SEMI JOIN sampled_passages USING (passage_id) JOIN training_bags USING (head_id, tail_id)
    GROUP BY passage_id
)
SELECT passage_id, text, context, mentions, entities, examples
FROM passages JOIN passage_roles('sampled_passages') USING (passage_id) JOIN pairs USING (passage_id)
ORDER BY passage_id;
