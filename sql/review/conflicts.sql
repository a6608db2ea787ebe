-- reads: facts, fact_periods, given_facts, triples, verdicts
-- One row per triple that would give an entity a second value of a single-valued relation, if the
-- verdicts $facts were recorded. It is in the KB, or accepted, or among $facts.
-- A value that has ended conflicts with no other.
WITH input_rows AS (FROM given_facts($facts)),
ended AS (
    SELECT fact_id FROM fact_periods GROUP BY fact_id HAVING bool_and(ended)
),
claims AS (
    SELECT head_id, relation, tail_id, is_symmetric,
        unnest(if(is_symmetric, [head_id, tail_id], [head_id])) AS subject_id
    FROM input_rows WHERE single_valued AND verdict = 'accepted' AND fact_id NOT IN (FROM ended)
),
accepted AS (
    SELECT fact_id, head_id, relation, tail_id FROM verdicts WHERE verdict = 'accepted'
    UNION ALL
    SELECT fact_id, head_id, relation, tail_id FROM facts WHERE automatic
),
asserted AS NOT MATERIALIZED (
    SELECT head_id, relation, tail_id, origin FROM triples WHERE origin = 'kb' AND ended IS NOT TRUE
    UNION ALL
    SELECT head_id, relation, tail_id, 'accepted' FROM accepted ANTI JOIN input_rows USING (fact_id)
    UNION ALL
    SELECT head_id, relation, tail_id, 'selected' FROM claims
),
conflicts AS (
    SELECT asserted.*, claims AS claim
    FROM asserted JOIN claims ON asserted.head_id = subject_id AND asserted.relation = claims.relation
    UNION ALL
    SELECT asserted.*, claims
    FROM asserted JOIN (FROM claims WHERE is_symmetric) AS claims ON asserted.tail_id = subject_id AND asserted.relation = claims.relation
)
SELECT head_id, relation, tail_id, if(bool_or(origin = 'kb'), 'kb', min(origin)) AS origin
FROM conflicts
WHERE list_sort([head_id, tail_id]) <> list_sort([claim.head_id, claim.tail_id])
    AND fact_id_of(head_of(head_id, tail_id, claim.is_symmetric), relation, tail_of(head_id, tail_id, claim.is_symmetric)) NOT IN (FROM ended)
GROUP BY ALL
ORDER BY ALL;
