-- reads: aliases, contents, coverage, documents, entities, evidence, facts, followed_changes
-- reads: id_map, inferred_types, kb_periods, kept_decisions, kept_precision, kept_reviews, names_found
-- reads: negatives, passages, phrases, placements, relation_aliases, relations, rules
-- reads: signatures, skipped, spans, templates, triples, unmentioned_entities, evidence_phrases
-- reads: verdict_targets
-- makes: draft.alias_matches, draft.aliases, draft.ambiguous_mentions, draft.decisions
-- makes: draft.documents, draft.entities, draft.entity_types, draft.evidence, draft.fact_changes
-- makes: draft.facts, draft.id_map, draft.mentions, draft.negatives, draft.passages
-- makes: draft.precision, draft.relation_aliases, draft.relation_coverage, draft.relations
-- makes: draft.reviews, draft.rules, draft.skipped, draft.triples, draft.document_contents
-- makes: draft.verdict_targets
-- The published tables, but for those of publish/log. docs/tables.md describes them.
CREATE TABLE draft.facts AS FROM facts ORDER BY score DESC, fact_id;

CREATE TABLE draft.alias_matches AS
SELECT phrase, unnest(matches, recursive := true) FROM phrases ORDER BY phrase;

-- if rows: excerpts
CREATE TABLE draft.evidence AS
WITH matched AS (
    SELECT fact_id, rank, alias, similarity
    FROM evidence_phrases JOIN draft.alias_matches USING (phrase, relation)
)
SELECT evidence.*, alias, similarity AS alias_similarity
FROM evidence LEFT JOIN matched USING (fact_id, rank)
ORDER BY fact_id, rank;

CREATE TABLE draft.triples AS
WITH last_periods AS (
    SELECT DISTINCT ON (head_id, relation, tail_id) * FROM kb_periods
    ORDER BY head_id, relation, tail_id, ended, valid_to DESC, valid_from DESC
),
all_triples AS (
    SELECT head_id, relation, tail_id, 'kb' AS origin, valid_from, valid_to, ended
    FROM triples LEFT JOIN last_periods USING (head_id, relation, tail_id)
    UNION ALL
    SELECT head_id, relation, tail_id, 'accepted', valid_from, valid_to, ended FROM facts WHERE status = 'accepted' AND NOT in_kb
)
SELECT head_id, relation, tail_id, origin, unnest(typed), valid_from, valid_to, coalesce(ended, false) AS ended
FROM (SELECT *, typed_tail(tail_id) AS typed FROM all_triples)
ORDER BY head_id, relation, tail_id, origin;

CREATE TABLE draft.negatives AS SELECT head_id, relation, tail_id FROM negatives ORDER BY ALL;

CREATE TABLE draft.id_map AS FROM id_map ORDER BY old_id;

CREATE TABLE draft.decisions AS FROM kept_decisions ORDER BY decided_at, entity_id;

CREATE TABLE draft.mentions AS
SELECT doc_id, entity_id, start_char, end_char, text, source, confidence
FROM spans JOIN documents USING (content_id)
ORDER BY doc_id, start_char, end_char, entity_id;

CREATE TABLE draft.ambiguous_mentions AS
SELECT doc_id, start_char, end_char, text, candidates, entity_id
FROM names_found JOIN documents USING (content_id)
WHERE candidates IS NOT NULL AND start_char >= 0
ORDER BY doc_id, start_char;

CREATE TABLE draft.documents AS
SELECT doc_id, path, title, date, text AS extracted_text, publisher AS source
FROM documents LEFT JOIN contents ON extracted AND contents.content_id = documents.content_id
ORDER BY doc_id;

-- With these two, a verdict is anchored, and applied between runs.
CREATE TABLE draft.document_contents AS SELECT doc_id, content_id FROM documents ORDER BY doc_id;
CREATE TABLE draft.verdict_targets AS FROM verdict_targets ORDER BY key;

CREATE TABLE draft.skipped AS
SELECT path, line AS record, reason, source FROM skipped ORDER BY source, path, line, reason;

CREATE TABLE draft.entities AS
SELECT *, is_provisional(entity_id) AS provisional
FROM (
    SELECT entity_id, name, if(label IS NULL, types, [label]) AS types FROM entities
    UNION ALL FROM unmentioned_entities
)
WHERE NOT is_value(entity_id)
ORDER BY entity_id;

CREATE TABLE draft.entity_types AS
SELECT entity_id, unnest(types) AS type, 'kb' AS source, 1::DOUBLE AS confidence
FROM draft.entities WHERE NOT provisional
UNION ALL
SELECT entity_id, unnest(shown.types), if(label IS NULL AND confidence IS NOT NULL, 'tagger', 'ner'), NULL
FROM draft.entities AS shown LEFT JOIN entities USING (entity_id) WHERE provisional
UNION ALL
SELECT entity_id, type, 'inferred', confidence FROM inferred_types
ORDER BY ALL;

CREATE TABLE draft.relation_aliases AS FROM relation_aliases ORDER BY ALL;

CREATE TABLE draft.rules AS
SELECT
    ($learned::VARCHAR[])[relation_index] AS relation,
    CASE WHEN second <> 0 THEN 'two-step' WHEN first < 0 THEN 'inverse' ELSE 'implied' END AS kind,
    ($learned::VARCHAR[])[abs(first)] AS first_relation, first < 0 AS first_reversed,
    ($learned::VARCHAR[])[abs(second)] AS second_relation, nullif(second, 0) < 0 AS second_reversed,
    n_hits, n_pairs, n_hits / (n_pairs + 3) AS confidence
FROM rules
ORDER BY confidence DESC, relation_index, first, second;

CREATE TABLE draft.aliases AS
SELECT entity_id, alias FROM aliases WHERE role <> 'blocked' AND NOT is_value(entity_id) ORDER BY ALL;

CREATE TABLE draft.relations AS
SELECT
    relation, name, aliases, is_symmetric, single_valued,
    coalesce(head_types, []) AS head_types, coalesce(tail_types, []) AS tail_types, description,
    coalesce(templates.template, relations.template) AS template
FROM relations LEFT JOIN signatures USING (relation) LEFT JOIN templates USING (relation)
ORDER BY relation;

CREATE TABLE draft.reviews AS FROM kept_reviews ORDER BY line;

CREATE TABLE draft.precision AS FROM kept_precision;

CREATE TABLE draft.passages AS
SELECT doc_id, start_char + prefix_length AS start_char, placements.start_char + length(text)::INTEGER AS end_char
FROM placements JOIN passages USING (passage_id) JOIN documents USING (content_id)
ORDER BY ALL;

CREATE TABLE draft.relation_coverage AS
WITH proposed AS (
    SELECT relation, count(*) AS n FROM facts WHERE NOT in_kb AND status = 'proposed' GROUP BY ALL
)
SELECT
    coverage.* EXCLUDE (is_teachable),
    coalesce(n, 0) AS n_new_facts,
    CASE
        WHEN list_contains($learned::VARCHAR[], relation) AND n_train >= $min_examples THEN 'learned'
        WHEN relation IN (SELECT relation FROM templates) THEN 'template only'
        WHEN list_contains($learned::VARCHAR[], relation) THEN 'learned'
        WHEN n_train >= $min_examples OR is_teachable THEN 'needs training'
        ELSE 'too few examples'
    END AS state
FROM coverage LEFT JOIN proposed USING (relation)
ORDER BY relation;

CREATE TABLE draft.fact_changes AS
WITH shown AS (SELECT *, if(change = 'superseded', NULL, today) AS ids FROM followed_changes),
names AS (SELECT entity_id, name FROM entities)
SELECT
    run_id, if(ids IS NULL, fact_id, successor_id) AS fact_id, change, score, previous_score,
    coalesce(ids[1], head_id) AS head_id, coalesce(ids[2], relation) AS relation,
    coalesce(ids[3], tail_id) AS tail_id, in_kb, status,
    if(logged = coalesce(ids, [shown.head_id, shown.relation, shown.tail_id]), NULL, logged) AS logged_as,
    coalesce(head_names.name, head, shown.head_id) AS head, coalesce(tail_names.name, tail, shown.tail_id) AS tail,
    valid_from, valid_to, ended
FROM shown
LEFT JOIN names AS head_names ON head_names.entity_id = coalesce(ids[1], shown.head_id)
LEFT JOIN names AS tail_names ON tail_names.entity_id = coalesce(ids[3], shown.tail_id)
ORDER BY 1, 2, change, score;
