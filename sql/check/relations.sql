-- reads: coverage

-- One row per relation, with whether there is enough to learn it from.
SELECT
    relation, n_triples, n_aligned, n_train,
    CASE
        WHEN n_train < $min_examples AND NOT is_teachable THEN 'too few'
        WHEN n_train < $min_examples THEN 'template only'
        WHEN n_train < 30 THEN 'few'
        ELSE 'enough'
    END
FROM coverage
ORDER BY n_train DESC, relation;
