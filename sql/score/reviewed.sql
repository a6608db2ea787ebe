-- reads: labels, reviews, scores, verdicts

-- One row per new fact reviewed after $since, with the live model's score for it.
SELECT least(greatest(score, 1e-4), 1 - 1e-4) AS score, verdict = 'accepted' AS accepted
FROM scores
JOIN verdicts USING (head_id, relation, tail_id)
ANTI JOIN labels USING (head_id, relation, tail_id)
WHERE fact_id IN (SELECT fact_id FROM reviews GROUP BY ALL HAVING min(reviewed_at) > $since::TIMESTAMPTZ)
ORDER BY fact_id;
