-- reads: given_facts, triples
-- One row per triple of $facts that the KB has.
WITH both_directions AS (
    SELECT fact_id, head_id, relation, tail_id FROM given_facts($facts)
    UNION ALL
    SELECT fact_id, tail_id, relation, head_id FROM given_facts($facts) WHERE is_symmetric
)
SELECT DISTINCT fact_id FROM both_directions JOIN triples USING (head_id, relation, tail_id) WHERE origin = 'kb';
