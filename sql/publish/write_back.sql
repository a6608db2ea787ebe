-- reads: entities, evidence, facts, judged, mine_rows, relations
-- makes: ended_facts, accepted, planned
-- ended_facts: one row per accepted fact that has ended, and per KB triple whose end is confirmed.
CREATE OR REPLACE TEMP TABLE ended_facts AS
SELECT [head_id, relation, tail_id] AS ids FROM facts
WHERE status = 'accepted' AND ended AND (NOT in_kb OR (current_in_kb AND dates_reviewed));

-- accepted: one row per fact that belongs in the user's table. One that has ended does only if the
-- table $has_ended as a column.
CREATE OR REPLACE TEMP TABLE accepted AS
SELECT
    [head_id, relation, tail_id] AS ids,
    round(facts.score, 4) AS score,
    'factmill:' || coalesce(doc_id, '') AS source,
    facts.head AS head_name, nullif(array_to_string(head.types, '|'), '') AS head_type,
    facts.tail AS tail_name, coalesce(tail_kind, nullif(array_to_string(tail.types, '|'), '')) AS tail_type,
    tail_value, tail_date, tail_number, tail_unit, valid_from, valid_to, ended,
    provisional_fact OR tail_kind IS NOT NULL AS needs_names
FROM (SELECT * RENAME (provisional AS provisional_fact) FROM facts) AS facts
LEFT JOIN (SELECT fact_id, doc_id FROM evidence WHERE rank = 1) USING (fact_id)
LEFT JOIN entities AS head ON head.entity_id = head_id
LEFT JOIN entities AS tail ON tail.entity_id = tail_id
WHERE if(ended, $has_ended AND ids IN (FROM ended_facts), status = 'accepted' AND NOT in_kb);

-- planned: one row per row of the user's table that this workspace is to insert, keep up to
-- date, leave as it is or delete.
-- $owned lists the triples that it has written. Rows are matched under current ids.
CREATE OR REPLACE TEMP TABLE planned AS
WITH listed AS (
    SELECT row_id, ids, is_ours, is_annotated FROM mine_rows
    UNION ALL SELECT NULL, unnest(from_json($owned, '[["VARCHAR"]]')), NULL, NULL
),
mapped AS (SELECT *, [followed(ids[1]), followed(ids[2]), followed(ids[3])] AS now FROM listed),
current_rows AS (
    SELECT row_id, ids AS old_ids, oriented(now, is_symmetric) AS ids, is_ours, is_annotated
    FROM mapped LEFT JOIN relations ON relation = now[2]
),
rows AS (
    SELECT row_id, old_ids, ids, is_annotated, is_ours AND ids IN (SELECT ids FROM current_rows WHERE row_id IS NULL) AS is_owned
    FROM current_rows
    WHERE row_id IS NOT NULL
),
owned_triples AS (
    -- Two rows may have become one fact. The one that has its ids already is kept.
    SELECT *, row_number() OVER (PARTITION BY ids ORDER BY old_ids <> ids, is_owned, row_id) AS rank
    FROM rows
    QUALIFY is_owned
)
SELECT
    CASE
        WHEN rank = 1 AND score IS NOT NULL THEN 'keep'
        -- What the user wrote in a row survives a verdict that needs review, as after a rename with no redirect.
        WHEN is_annotated AND owned_triples.ids IN (
            SELECT [head_id, relation, tail_id] FROM judged WHERE verdict = 'accepted' AND problem IS NOT NULL AND NOT is_negative
            UNION ALL FROM ended_facts WHERE NOT $has_ended
        ) THEN 'leave'
        ELSE 'delete'
    END AS action,
    row_id, old_ids, owned_triples.ids, accepted.* EXCLUDE ids
FROM owned_triples LEFT JOIN accepted USING (ids)
UNION ALL
SELECT 'insert', NULL, NULL, * FROM accepted ANTI JOIN rows USING (ids);
