-- reads: bags, pair_sentences, training_pairs

-- One row per relation and phrase that marks it in the training split: at least three pairs with
-- the phrase have the relation, and at least half of them do. The 20 commonest are kept.
-- Only the pairs in `bags` count: those whose types fit no relation would dilute every phrase.
WITH observed_rows AS (
    SELECT DISTINCT head_id, tail_id, labels, unnest(phrases) AS phrase
    FROM pair_sentences JOIN training_pairs USING (head_id, tail_id) SEMI JOIN bags USING (head_id, tail_id)
    WHERE split = 'train'
),
totals AS (
    SELECT phrase, count(DISTINCT (least(head_id, tail_id), greatest(head_id, tail_id))) AS total
    FROM observed_rows GROUP BY phrase
),
hits AS (
    SELECT relation, phrase, count(DISTINCT (least(head_id, tail_id), greatest(head_id, tail_id))) AS n
    FROM (SELECT *, unnest(labels) AS relation FROM observed_rows)
    GROUP BY relation, phrase
)
SELECT relation, phrase
FROM hits JOIN totals USING (phrase)
WHERE n >= 3 AND n >= total / 2 AND regexp_matches(phrase, '\pL{3}')
QUALIFY row_number() OVER (PARTITION BY relation ORDER BY n DESC, phrase) <= 20
ORDER BY ALL;
