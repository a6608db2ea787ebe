-- reads: fact_changes, reviews, verdicts
-- One row per fact id of $ids that is or was in use, with that fact's current ids and verdict.
WITH fact_ids AS (
    SELECT fact_id AS sheet_id, fact_id, head_id, relation, tail_id FROM fact_changes WHERE change <> 'superseded'
    UNION ALL
    SELECT fact_id_of(logged_as[1], logged_as[2], logged_as[3]), fact_id, head_id, relation, tail_id
    FROM fact_changes
    WHERE logged_as IS NOT NULL
    UNION ALL
    SELECT fact_id, fact_id, head_id, relation, tail_id FROM reviews
),
matches AS (SELECT DISTINCT * FROM fact_ids WHERE sheet_id IN (SELECT unnest(from_json($ids, '["VARCHAR"]')))),
verdict_history AS (SELECT fact_id, list(DISTINCT verdict) AS past_verdicts FROM reviews GROUP BY ALL)
SELECT
    sheet_id, fact_id, [matches.head_id, matches.relation, matches.tail_id] AS triple, verdict, reason,
    coalesce(past_verdicts, []) AS past_verdicts
FROM matches LEFT JOIN verdicts USING (fact_id) LEFT JOIN verdict_history USING (fact_id);
