-- reads: facts, followed_changes
-- One row per fact that differs from how the history last recorded it. Comparing with the history,
-- and not with the last run, catches gradual score drift, and needs nothing from .factmill/.
--
-- When a new entity becomes another, the fact under its old id is `superseded`, and the fact under
-- the new id is compared with that one.
WITH active_rows AS (
    SELECT fact_id, successor_id, run_id, score, head_id, relation, tail_id, in_kb, status, head, tail, valid_from, valid_to, ended
    FROM followed_changes
    QUALIFY status IS NOT NULL
        AND row_number() OVER (PARTITION BY fact_id ORDER BY run_id DESC, status NULLS LAST, score) = 1
),
predecessor_facts AS (
    FROM active_rows WHERE fact_id = successor_id
    UNION ALL
    FROM active_rows WHERE fact_id <> successor_id AND successor_id NOT IN (SELECT fact_id FROM active_rows)
    QUALIFY fact_id = min(fact_id) OVER (PARTITION BY successor_id)
),
existing_rows AS (
    SELECT
        new.fact_id,
        CASE
            WHEN old.run_id IS NULL THEN if(new.end_proposed, 'ended', 'added')
            WHEN new.ended <> coalesce(old.ended, false) THEN if(new.ended, 'ended', 'resumed')
            WHEN new.in_kb <> old.in_kb THEN if(new.in_kb, 'entered_kb', 'left_kb')
            WHEN new.status <> old.status THEN if(new.status = 'proposed', 'reopened', new.status)
            WHEN new.fact_id <> old.fact_id THEN 'renamed'
            WHEN (new.valid_from, new.valid_to) IS DISTINCT FROM (old.valid_from, old.valid_to) THEN 'redated'
            WHEN abs(new.score - old.score) > $margin THEN 'rescored'
        END AS change,
        new.score, old.score AS previous_score, new.head_id, new.relation, new.tail_id, new.in_kb, new.status,
        new.head, new.tail, new.valid_from, new.valid_to, new.ended
    FROM facts AS new LEFT JOIN predecessor_facts AS old ON old.successor_id = new.fact_id
),
removed_rows AS (
    SELECT
        fact_id, if(successor_id IN (SELECT fact_id FROM facts), 'superseded', 'withdrawn'),
        NULL, score, head_id, relation, tail_id, in_kb, NULL, head, tail, valid_from, valid_to, ended
    FROM active_rows ANTI JOIN facts USING (fact_id)
)
SELECT $run_id AS run_id, *
FROM (FROM existing_rows WHERE change IS NOT NULL UNION ALL FROM removed_rows)
ORDER BY fact_id;
