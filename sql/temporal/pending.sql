-- reads: chosen_facts, support, labels, relations, time_rules, passage_entities, placements
-- reads: documents, entities, passages
-- makes: dating_tasks, pending_dating_tasks
-- changes: dated_passages, time_statements, qualifier_statements

-- dating_tasks: one row per triple and passage to read. `head_at` and `tail_at` are set where the
-- passage supports a fact that is accepted or scores at least $min_score. A sentence that only names both
-- entities may still end such a fact, or a KB triple. A passage has its earliest document's date.
CREATE OR REPLACE TEMP TABLE dating_tasks AS
WITH likely_facts AS (
    SELECT fact_id, head_id, relation, tail_id FROM chosen_facts
    WHERE $is_enabled AND (score >= $min_score OR status = 'accepted')
),
endable_triples AS (
    SELECT head_id, relation, tail_id FROM likely_facts SEMI JOIN (FROM time_rules WHERE can_end) USING (relation)
    UNION
    SELECT head_id, relation, tail_id FROM labels JOIN relations USING (relation) JOIN time_rules USING (relation)
    WHERE $is_enabled AND can_end AND head_id = head_of(head_id, tail_id, is_symmetric)
),
cooccurrences AS (
    SELECT head_id, relation, tail_id, head.passage_id
    FROM endable_triples
    JOIN passage_entities AS head ON head.entity_id = head_id
    JOIN passage_entities AS tail ON tail.entity_id = tail_id AND tail.passage_id = head.passage_id
    WHERE list_has_any(head.sentences, tail.sentences) AND head_id <> tail_id
),
supporting AS (
    SELECT DISTINCT ON (fact_id, passage_id) head_id, relation, tail_id, passage_id, head_at, tail_at
    FROM likely_facts JOIN support USING (fact_id)
    ORDER BY fact_id, passage_id, round(logit, 3) DESC, head_at, tail_at
),
tasks AS (FROM supporting FULL JOIN cooccurrences USING (head_id, relation, tail_id, passage_id)),
sources AS (
    SELECT
        passage_id, min(date) AS first_date, max(date) AS last_date,
        unnest(first({doc_id: doc_id, passage_start: start_char} ORDER BY date, doc_id, start_char))
    FROM (FROM placements SEMI JOIN tasks USING (passage_id)) JOIN documents USING (content_id)
    GROUP BY passage_id
),
entity_lists AS (
    SELECT
        passage_id,
        list({id: entity_id, name: name, types: if(label IS NULL, types, [label])} ORDER BY entity_id) AS entities
    FROM (FROM passage_entities SEMI JOIN tasks USING (passage_id)) JOIN entities USING (entity_id)
    GROUP BY passage_id
)
SELECT
    fact_id_of(head_id, relation, tail_id) AS fact_id, * EXCLUDE (can_end, rules_hash),
    md5((fact_id, passage_id, head_at, tail_at, first_date, entities, rules_hash)::VARCHAR) AS task_key
FROM tasks JOIN sources USING (passage_id) JOIN entity_lists USING (passage_id) JOIN time_rules USING (relation);

DELETE FROM dated_passages WHERE task_key NOT IN (SELECT task_key FROM dating_tasks);
DELETE FROM time_statements WHERE task_key NOT IN (FROM dated_passages);
DELETE FROM qualifier_statements WHERE task_key NOT IN (FROM dated_passages);

-- pending_dating_tasks: the tasks that have yet to be read, with their passages.
CREATE OR REPLACE TEMP TABLE pending_dating_tasks AS
SELECT task.*, text, context, mentions
FROM (FROM dating_tasks ANTI JOIN dated_passages USING (task_key)) AS task JOIN passages USING (passage_id)
ORDER BY passage_id, fact_id;
