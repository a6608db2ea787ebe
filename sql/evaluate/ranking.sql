-- reads: blended, gold, judged_pairs, relations

-- One row per scored triple of a judged pair, and whether it is a fact to be retrieved.
WITH judged AS (
    FROM blended SEMI JOIN judged_pairs USING (head_id, tail_id)
    UNION
    FROM blended
    SEMI JOIN (FROM relations WHERE is_symmetric) USING (relation)
    SEMI JOIN judged_pairs AS p ON p.head_id = blended.tail_id AND p.tail_id = blended.head_id
)
SELECT relation, score, (head_id, relation, tail_id) IN (FROM gold) AS hit FROM judged;
