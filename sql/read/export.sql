-- reads: facts, fact_changes, review_lines, verdicts, unmatched_verdicts, decision_lines
-- reads: triples, negatives, relations, evidence, entities, judged_entities, fact_qualifiers
-- One row per fact to export. With $since, only what a consumer may lack, or hold wrongly.
--
-- Since that run, the consumer may have taken an export at any moment. So a fact is added if it
-- was not accepted at some such moment, and removed if it was. Never removed are the KB's triples
-- and negatives, and an accepted fact whose verdict matches nothing.
--
-- The change of a fact that has ended is `end`, and never `add`. So is that of a KB triple whose end
-- a person has confirmed or, with $proposed, that the text ends.
WITH logged AS (
    SELECT *, coalesce(logged_as, [head_id, relation, tail_id]) AS given
    FROM fact_changes
    WHERE $since IS NOT NULL AND (
        change = 'superseded'
        OR fact_id IN (SELECT fact_id FROM fact_changes WHERE status = 'accepted' OR ($proposed AND score >= $min_score))
    )
),
-- Facts are known here by the ids that the consumer has for them.
mapped AS (SELECT *, [renamed(given[1]), renamed(given[2]), renamed(given[3])] AS known FROM logged),
changes AS (
    SELECT run_id, status, in_kb, score, given, oriented(known, is_symmetric AND known <> given) AS ids
    FROM mapped LEFT JOIN relations ON relations.relation = known[2]
),
earlier AS (
    SELECT DISTINCT ON (ids) * FROM changes WHERE run_id <= $since ORDER BY ids, run_id DESC, status IS NULL, given
),
reviewed_since AS (
    SELECT
        unnest([
            [head_id, relation, tail_id],
            oriented([renamed(given[1]), relation, renamed(given[3])], is_symmetric)
        ]) AS ids,
        verdict AS status
    FROM review_lines
    WHERE $since IS NOT NULL AND coalesce(first_run > $since, true)
),
later AS (
    SELECT ids, coalesce(status, 'withdrawn') AS status FROM changes WHERE run_id > $since
    UNION ALL FROM reviewed_since
),
-- An entity that was rejected for a while took its facts with it.
needs_review_rows AS (SELECT entity_id FROM decision_lines WHERE decision = 'reject' AND coalesce(first_run > $since, true)),
redated AS (
    SELECT [head_id, relation, tail_id] FROM fact_changes WHERE run_id > $since AND change IN ('ended', 'resumed')
    UNION ALL
    -- A release before 0.3.0 logged no `ended`. The first dates after an upgrade are no change of the fact.
    SELECT [head_id, relation, tail_id] FROM logged
    QUALIFY run_id > $since AND change = 'redated' AND lag(ended) OVER (PARTITION BY fact_id ORDER BY run_id) IS NOT NULL
    UNION ALL
    SELECT [head_id, relation, tail_id] FROM review_lines WHERE periods IS NOT NULL AND coalesce(first_run > $since, true)
),
unchanged_rows AS (
    SELECT ids, status FROM earlier
    WHERE ids NOT IN (FROM redated) AND NOT in_kb AND (status = 'accepted' OR score >= $min_score)
        AND ids[1] NOT IN (FROM needs_review_rows) AND ids[3] NOT IN (FROM needs_review_rows)
        AND NOT EXISTS (FROM later WHERE later.ids = earlier.ids AND later.status <> earlier.status)
),
existing_rows AS (SELECT [head_id, relation, tail_id] AS ids, * FROM facts WHERE status = 'accepted' OR $proposed),
additions AS (
    SELECT if(ended, 'end', 'add') AS change, ids, score, status, valid_from, valid_to, ended, can_end
    FROM existing_rows ANTI JOIN unchanged_rows USING (ids, status)
    WHERE NOT in_kb AND (status = 'accepted' OR ($proposed AND status = 'proposed' AND score >= $min_score))
    UNION ALL
    SELECT 'end', ids, score, if(end_proposed, 'proposed', status), valid_from, valid_to, ended, can_end
    FROM existing_rows
    WHERE current_in_kb AND ended AND (dates_reviewed OR ($proposed AND end_proposed))
        AND ($since IS NULL OR ids IN (FROM redated))
),
once_accepted AS (
    SELECT ids FROM earlier WHERE status = 'accepted' UNION SELECT ids FROM later WHERE status = 'accepted'
),
kb_statements AS (
    SELECT head_id, relation, tail_id FROM triples WHERE origin = 'kb'
    UNION ALL
    SELECT tail_id, relation, head_id FROM triples JOIN relations USING (relation)
    WHERE origin = 'kb' AND is_symmetric
    UNION ALL
    FROM negatives
),
removals AS (
    SELECT 'remove' AS change, ids, NULL AS score, NULL AS status
    FROM once_accepted
    ANTI JOIN (FROM existing_rows WHERE status = 'accepted') USING (ids)
    ANTI JOIN kb_statements ON head_id = ids[1] AND relation = ids[2] AND coalesce(tail_id = ids[3], true)
    WHERE fact_id_of(ids[1], ids[2], ids[3]) NOT IN (
        SELECT fact_id FROM unmatched_verdicts WHERE verdict = 'accepted' AND is_unknown
    )
),
selected_rows AS (
    SELECT *, fact_id_of(ids[1], ids[2], ids[3]) AS fact_id, ids[1] AS head_id, ids[3] AS tail_id
    FROM (FROM additions UNION ALL BY NAME FROM removals)
),
sources AS (
    SELECT fact_id, list_sort(list(DISTINCT doc_id)) AS sources, arg_min(text, rank) AS evidence
    FROM evidence SEMI JOIN selected_rows USING (fact_id)
    GROUP BY fact_id
),
qualified AS (
    SELECT fact_id, list({name: qualifier, value_id: value_id, value: value} ORDER BY qualifier) AS qualifiers
    FROM (
        SELECT DISTINCT ON (fact_id, qualifier) * FROM fact_qualifiers SEMI JOIN selected_rows USING (fact_id)
        ORDER BY fact_id, qualifier, score DESC, value_id
    )
    GROUP BY fact_id
),
names AS (
    SELECT entity_id, name, nullif(array_to_string(types, '|'), '') AS type
    FROM (
        SELECT entity_id, name, types FROM entities
        UNION ALL FROM judged_entities ANTI JOIN entities USING (entity_id)
    )
)
SELECT
    change, selected_rows.head_id AS head, ids[2] AS relation, selected_rows.tail_id AS tail,
    head.name AS head_name, tail.name AS tail_name,
    score, status, coalesce(sources, []) AS sources, evidence, fact_id,
    nullif(reason, '') AS reason,
    head.type AS head_type, tail.type AS tail_type,
    valid_from, valid_to, coalesce(ended, false) AS ended, coalesce(can_end, true) AS can_end, coalesce(qualifiers, []) AS qualifiers
FROM selected_rows
LEFT JOIN qualified USING (fact_id)
LEFT JOIN sources USING (fact_id)
LEFT JOIN verdicts USING (fact_id)
LEFT JOIN names AS head ON head.entity_id = selected_rows.head_id
LEFT JOIN names AS tail ON tail.entity_id = selected_rows.tail_id
ORDER BY change DESC, score DESC, fact_id;
