-- reads: candidates, verdicts

-- At most $limit candidates to fit the blend on. People review
-- the top of the list, so what they accept is no random sample, and counts here as missing.
SELECT candidates.* REPLACE (if(verdict = 'accepted', 0, label) AS label)
FROM candidates LEFT JOIN verdicts USING (head_id, relation, tail_id)
WHERE split = 'train' OR list_contains($slices, split)
ORDER BY fact_id_of(head_id, relation, tail_id)
LIMIT $limit;
