-- reads: relations, entities, negatives, id_map, decisions, verdict_targets
-- makes: review_lines, reviews, judged_entities, rejected_entities, active_lines, judged
-- makes: unmatched_verdicts, verdicts
-- review_lines: one row per readable line of reviews.jsonl, which $lines holds as JSON, under the
-- current ids. `position` orders them in time. `given` is its triple as it was written, and `today`
-- its current ids, before a symmetric one is oriented. A line that no run has seen has no target.
CREATE OR REPLACE TEMP TABLE review_lines AS
WITH lines AS (
    SELECT unnest(item) FROM unnest(from_json($lines, '[{
        "key": "VARCHAR", "line": "BIGINT", "head_id": "VARCHAR", "relation": "VARCHAR", "tail_id": "VARCHAR",
        "verdict": "VARCHAR", "reviewer": "VARCHAR", "reviewed_at": "TIMESTAMPTZ", "reason": "VARCHAR",
        "position": "BIGINT", "first_run": "VARCHAR",
        "head_name": "VARCHAR", "head_type": "VARCHAR", "tail_name": "VARCHAR", "tail_type": "VARCHAR",
        "replaces": ["VARCHAR"], "coexists": ["VARCHAR"], "corrected_to": ["VARCHAR"],
        "periods": [{"valid_from": "VARCHAR", "valid_to": "VARCHAR", "ended": "BOOLEAN"}],
        "excerpts": [{"doc_id": "VARCHAR", "head_start": "BIGINT", "tail_start": "BIGINT"}]
    }]')) AS items (item)
),
corrections AS (
    SELECT key, list(coalesce(new_id, id) ORDER BY id_index) AS correction
    FROM (
        SELECT key, unnest(ids) AS id, generate_subscripts(ids, 1) AS id_index
        FROM (SELECT key, coalesce(target.corrected_to, lines.corrected_to) AS ids FROM lines LEFT JOIN verdict_targets AS target USING (key))
    )
    LEFT JOIN id_map ON old_id = id
    GROUP BY key
),
resolved AS (
    SELECT
        key, line, verdict, reviewer, reviewed_at, reason, position, first_run, excerpts, periods,
        target.problem AS anchor_problem,
        [lines.head_id, lines.relation, lines.tail_id] AS given,
        [
            coalesce(target.head_id, followed(lines.head_id)),
            followed(lines.relation),
            coalesce(target.tail_id, followed(lines.tail_id))
        ] AS today,
        [lines.head_name, lines.tail_name] AS given_names,
        [coalesce(target.head_name, lines.head_name), coalesce(target.tail_name, lines.tail_name)] AS names,
        [coalesce(target.head_type, lines.head_type), coalesce(target.tail_type, lines.tail_type)] AS types,
        coalesce(target.replaces, lines.replaces) AS replaces,
        coalesce(target.coexists, lines.coexists) AS coexists,
        correction
    FROM lines LEFT JOIN verdict_targets AS target USING (key) LEFT JOIN corrections USING (key)
),
oriented_rows AS (
    SELECT
        head_of(today[1], today[3], is_symmetric) AS head_id, today[2] AS relation,
        tail_of(today[1], today[3], is_symmetric) AS tail_id,
        resolved.*, is_symmetric, single_valued
    FROM resolved LEFT JOIN relations ON relations.relation = today[2]
)
SELECT fact_id_of(head_id, relation, tail_id) AS fact_id, * FROM oriented_rows;

CREATE OR REPLACE TEMP TABLE reviews AS
SELECT fact_id, line, head_id, relation, tail_id, verdict, reviewer, reviewed_at, reason, position
FROM review_lines;

-- judged_entities: one row per new entity or value in a verdict, with the name and the types that
-- it keeps when no document mentions it any more.
-- if rows: review_lines
CREATE OR REPLACE TEMP TABLE judged_entities AS
SELECT DISTINCT ON (entity_id)
    entity_id, name, if(type = '', [], string_split(type, '|')) AS types
FROM (
    SELECT
        position, unnest([today[1], today[3]]) AS entity_id, unnest([given[1], given[3]]) AS given_id,
        unnest(names) AS name, unnest(types) AS type
    FROM review_lines
)
WHERE name <> '' AND (is_provisional(entity_id) OR is_value(entity_id))
ORDER BY entity_id, given_id <> entity_id, position DESC;

-- rejected_entities: one row per rejected new entity.
CREATE OR REPLACE TEMP TABLE rejected_entities AS
SELECT old_id AS entity_id FROM id_map WHERE new_id IS NULL
UNION
SELECT entity_id FROM decisions WHERE decision = 'reject';

-- active_lines: one row per verdict that nothing has overruled, with any `problem` of its own.
-- A later line overrules those that it lists in `replaces`. It also overrules those on its fact that
-- have the same ids and excerpts or, if it has no list, all of them. The rejection in a correction
-- is void once both facts are one, and a verdict on an entity lapses when that entity is rejected.
-- if rows: review_lines
CREATE OR REPLACE TEMP TABLE active_lines AS
WITH ranked AS (
    SELECT
        *,
        max(position) OVER (PARTITION BY fact_id, list_sort([given[1], given[3]]), given[2], excerpts) AS last_with_same_ids,
        max(position) FILTER (replaces IS NULL) OVER (PARTITION BY fact_id) AS last_without_list
    FROM review_lines
),
active_rows AS (
    FROM ranked
    WHERE verdict <> 'proposed' AND position = last_with_same_ids AND position >= coalesce(last_without_list, 0)
        AND key NOT IN (SELECT unnest(replaces) FROM review_lines)
        AND (correction = today OR (is_symmetric AND correction = list_reverse(today))) IS NOT TRUE
),
judged_ids AS (SELECT DISTINCT unnest([head_id, tail_id]) AS entity_id FROM active_rows),
unknown AS (
    FROM judged_ids ANTI JOIN entities USING (entity_id) ANTI JOIN judged_entities USING (entity_id)
    WHERE NOT is_value(entity_id)
),
checked AS (
    SELECT
        key, fact_id, line, head_id, relation, tail_id, verdict, reviewer, reviewed_at, reason, position,
        given, today, coexists, periods, is_symmetric, single_valued, anchor_problem,
        CASE
            WHEN head_id IN (FROM unknown) THEN 'no entity has the id "' || head_id || '"'
            WHEN tail_id IN (FROM unknown) THEN 'no entity has the id "' || tail_id || '"'
            WHEN relation NOT IN (SELECT relation FROM relations) THEN 'no relation has the id "' || relation || '"'
        END AS unknown,
        head_id IN (FROM rejected_entities) OR tail_id IN (FROM rejected_entities) AS has_rejected_entity,
        EXISTS (
            FROM negatives AS n
            WHERE n.head_id = active_rows.head_id AND n.relation = active_rows.relation
                AND (n.tail_id IS NULL OR tails_agree(n.tail_id, active_rows.tail_id))
        ) AS is_negative
    FROM active_rows
),
directly_rejected AS (SELECT entity_id FROM decisions WHERE decision = 'reject')
SELECT
    * EXCLUDE (anchor_problem, has_rejected_entity),
    CASE
        WHEN has_rejected_entity THEN 'needs review: one of its entities has become one that is rejected'
        WHEN unknown IS NOT NULL
            THEN 'matches nothing: ' || unknown || '. If it was renamed, list it in the KB''s redirects'
        WHEN anchor_problem IS NOT NULL THEN 'needs review: ' || anchor_problem
        WHEN verdict <> 'accepted' THEN NULL
        WHEN is_negative THEN 'is not applied: the KB says that it is false'
        WHEN head_id = tail_id THEN 'needs review: its head and its tail are one entity'
        WHEN is_value(head_id) THEN 'needs review: its head is a date or a number'
    END AS problem
FROM checked
WHERE NOT has_rejected_entity
    OR (verdict = 'accepted' AND given[1] NOT IN (FROM directly_rejected) AND given[3] NOT IN (FROM directly_rejected));

-- judged: the same rows. `problem` also names a contradiction that arose when ids became one:
-- opposite verdicts on a fact, or two accepted values of a single-valued relation.
-- if rows: active_lines
CREATE OR REPLACE TEMP TABLE judged AS
WITH applicable AS (FROM active_lines WHERE problem IS NULL),
claims AS (
    SELECT
        key, line, position, fact_id, relation, tail_id, coexists,
        unnest(if(is_symmetric, [today[1], today[3]], [today[1]])) AS subject_id,
        unnest(if(is_symmetric, [given[1], given[3]], [given[1]])) AS given_subject_id
    FROM applicable
    WHERE single_valued AND verdict = 'accepted'
),
pairs AS (
    SELECT one.key, other.line, 'the opposite verdict' AS conflict_label
    FROM applicable AS one JOIN applicable AS other USING (fact_id)
    WHERE one.verdict <> other.verdict
    UNION ALL
    SELECT unnest([earlier.key, later.key]), unnest([later.line, earlier.line]), 'another accepted value'
    FROM claims AS earlier JOIN claims AS later USING (subject_id, relation)
    WHERE earlier.position < later.position AND earlier.given_subject_id <> later.given_subject_id
        AND earlier.fact_id <> later.fact_id AND NOT list_contains(later.coexists, earlier.key)
        AND NOT (is_value(earlier.tail_id) AND tails_agree(earlier.tail_id, later.tail_id))
),
contradictions AS (
    SELECT key, min('needs review: it now contradicts ' || conflict_label || ' in line ' || line) AS contradiction
    FROM pairs
    GROUP BY key
)
SELECT active_lines.* REPLACE (coalesce(problem, contradiction) AS problem)
FROM active_lines LEFT JOIN contradictions USING (key);

-- unmatched_verdicts: one row per verdict that is active but does not apply.
CREATE OR REPLACE TEMP TABLE unmatched_verdicts AS
SELECT
    fact_id, line, verdict, unknown IS NOT NULL AS is_unknown,
    concat_ws(' ', 'the verdict on', head_id, relation, tail_id, problem) AS problem
FROM judged
WHERE problem IS NOT NULL;

-- verdicts: one row per fact to which a verdict applies.
-- if rows: judged
CREATE OR REPLACE TEMP TABLE verdicts AS
SELECT DISTINCT ON (fact_id) fact_id, head_id, relation, tail_id, verdict, reason, reviewer, reviewed_at, periods
FROM judged
WHERE problem IS NULL
ORDER BY fact_id, position DESC;
