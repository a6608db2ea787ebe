-- reads: decisions, entities, facts, mentions
-- One row per new entity that awaits a decision, paginated. Ordered by the sum of its facts' scores.
WITH document_counts AS (
    SELECT entity_id, count(DISTINCT doc_id) AS n_documents
    FROM mentions WHERE is_provisional(entity_id) GROUP BY entity_id
),
fact_counts AS (
    SELECT entity_id, count(*) AS n_facts, sum(score) AS n_expected
    FROM (SELECT unnest([head_id, tail_id]) AS entity_id, score FROM facts WHERE provisional AND status <> 'rejected')
    GROUP BY entity_id
)
SELECT
    entity_id, name, types, n_documents, n_facts,
    (SELECT count(*) FROM decisions WHERE entity_id = entities.entity_id) AS n_decisions,
    count(*) OVER () AS total
FROM entities LEFT JOIN document_counts USING (entity_id) LEFT JOIN fact_counts USING (entity_id)
WHERE provisional AND entity_id NOT IN (SELECT entity_id FROM decisions WHERE decision <> 'split')
ORDER BY n_expected DESC NULLS LAST, n_documents DESC, entity_id
LIMIT $limit OFFSET $offset;
