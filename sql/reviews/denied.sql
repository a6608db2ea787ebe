-- reads: negatives
-- One row if the KB says that the triple $ids is false.
SELECT true AS is_denied
FROM negatives, (SELECT $ids::VARCHAR[] AS ids)
WHERE head_id = ids[1] AND relation = ids[2] AND (tail_id IS NULL OR values_agree(tail_id, ids[3]))
LIMIT 1;
