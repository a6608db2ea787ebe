-- reads: labelled_bags, sentence_pairs
-- makes: training_pairs

-- training_pairs: one row per sentence pair of the training and validation splits.
-- Past $max_bags it is a sample, in which pairs with and without a label alternate.
CREATE OR REPLACE TEMP TABLE training_pairs AS
WITH usable AS (
    FROM labelled_bags SEMI JOIN sentence_pairs USING (head_id, tail_id)
    WHERE split IN ('train', 'validation')
)
SELECT head_id, tail_id, split, labels, verified
FROM usable
ORDER BY
    len(verified) = 0,
    row_number() OVER (PARTITION BY len(labels) > 0 ORDER BY fact_id_of(head_id, '', tail_id)),
    len(labels) = 0
LIMIT $max_bags;
