-- reads: matching_facts, verdicts
-- One row per fact of the queue, highest `priority` first, from the cursor ($priority, $start) on.
-- With $only, the row of that one fact, whatever its status, from which the caller builds a cursor.
--
-- By score, the proposals to end a KB triple come first.
-- The order 'teaching' is uncertainty sampling, with held-out pairs and new entities last.
SELECT
    fact_id, head_id, head, relation, tail_id, tail, score, if(end_proposed, 'proposed', status) AS status,
    in_kb, conflict, provisional, valid_from, valid_to, ended, end_proposed,
    CASE $order
        WHEN 'score' THEN if(end_proposed, 1 + score, score)
        WHEN 'teaching' THEN -abs(score - 0.5) - (held_out OR provisional)::INTEGER
        WHEN 'latest' THEN coalesce(epoch(reviewed_at), 0)
    END AS priority
FROM matching_facts($relation, $entity, $name, $document, $run, $min_score)
LEFT JOIN (SELECT fact_id, reviewed_at FROM verdicts WHERE $order = 'latest') USING (fact_id)
WHERE CASE
        WHEN $only <> '' THEN fact_id = $only
        WHEN $status = 'in_kb' THEN in_kb
        WHEN $status = 'all' THEN NOT in_kb OR status <> 'proposed' OR end_proposed
        WHEN $status = 'decided' THEN status <> 'proposed'
        WHEN $status = 'proposed' THEN (NOT in_kb AND status = 'proposed') OR end_proposed
        ELSE status = $status
    END
    AND priority <= $priority AND (priority < $priority OR fact_id >= $start)
ORDER BY priority DESC, fact_id
LIMIT $limit;
