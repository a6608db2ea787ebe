-- reads: entities, evidence, fact_changes, facts, rejected_unlisted, relations, search_names
-- makes: given_facts, matching_facts
-- matching_facts: one row per fact that passes the queue's filters. An empty filter passes all.
CREATE OR REPLACE TEMP MACRO matching_facts(relation_filter, entity_filter, name_filter, document_filter, run_filter, min_score) AS TABLE
WITH name_matches AS (
    SELECT entity_id FROM entities WHERE name_filter <> '' AND entity_id = name_filter
    UNION ALL
    SELECT entity_id FROM search_names
    WHERE name_filter <> '' AND search_key(name_filter) <> '' AND contains(key, search_key(name_filter))
)
FROM (FROM facts UNION ALL BY NAME FROM rejected_unlisted)
WHERE (score >= min_score OR end_proposed)
    AND (relation_filter = '' OR relation = relation_filter)
    AND (entity_filter = '' OR entity_filter IN (head_id, tail_id))
    AND (name_filter = '' OR head_id IN (FROM name_matches) OR tail_id IN (FROM name_matches))
    AND (document_filter = '' OR fact_id IN (SELECT fact_id FROM evidence WHERE document_filter <> '' AND doc_id = document_filter))
    AND (run_filter = '' OR fact_id IN (SELECT fact_id FROM fact_changes WHERE run_id = run_filter AND change IN ('added', 'ended')));

-- given_facts: one row per item of a JSON list of triples, a symmetric one oriented as in `facts`.
CREATE OR REPLACE TEMP MACRO given_facts(items) AS TABLE
WITH input_rows AS (
    SELECT unnest(item), position
    FROM unnest(from_json(items, '[{
        "head_id": "VARCHAR", "relation": "VARCHAR", "tail_id": "VARCHAR", "verdict": "VARCHAR"
    }]')) WITH ORDINALITY AS listed (item, position)
),
oriented AS (
    SELECT
        position, verdict, relation, is_symmetric, single_valued,
        head_of(head_id, tail_id, is_symmetric) AS head_id,
        tail_of(head_id, tail_id, is_symmetric) AS tail_id
    FROM input_rows LEFT JOIN relations USING (relation)
)
SELECT fact_id_of(head_id, relation, tail_id) AS fact_id, * FROM oriented;
