-- reads: chosen_facts, support, labels, triples, entities, judged_entities
-- reads: document_clusters, placements, documents, timed_triples, fact_dates, merged_periods
-- makes: facts
-- facts: one row per fact. An accepted fact that no passage supports stays, with score 0.
-- if rows: chosen_facts
CREATE OR REPLACE TABLE facts AS
WITH sources AS (
    SELECT
        fact_id, count(DISTINCT cluster_id) AS n_documents,
        -- Reprints are one source, and a report with no known source is its own.
        least(count(DISTINCT cluster_id), count(DISTINCT coalesce(source, cluster_id))) AS n_sources
    FROM support JOIN document_clusters USING (doc_id)
    GROUP BY fact_id
),
reports AS (
    SELECT fact_id, min(date) AS first_reported, max(date) AS last_reported
    FROM (SELECT fact_id, passage_id FROM support) JOIN placements USING (passage_id) JOIN documents USING (content_id)
    GROUP BY fact_id
)
SELECT
    fact_id,
    head_id, coalesce(head.name, old_head.name, head_id) AS head,
    relation,
    tail_id, coalesce(tail.name, old_tail.name, tail_id) AS tail,
    coalesce(score, 0) AS score,
    labels.split IS NOT NULL AS in_kb,
    status,
    coalesce(n_documents, 0) AS n_documents,
    $model_id::VARCHAR AS model_id,
    score IS NOT NULL AS supported,
    is_provisional(head_id) OR is_provisional(tail_id) AS provisional,
    false AS conflict,
    false AS automatic,
    split_of(head_id, tail_id) IN ('validation', 'test') AS held_out,
    text_score, prior_score,
    unnest(typed),
    coverage, verifier_score, coalesce(n_sources, 0) AS n_sources,
    valid_from, valid_to, valid_from_date, valid_to_date, coalesce(fact_dates.ended, false) AS ended,
    first_reported, last_reported, coalesce(fact_dates.dates_reviewed, false) AS dates_reviewed,
    coalesce(timed.current_in_kb, false) AS current_in_kb,
    is_end_proposed(timed.current_in_kb, fact_dates.ended, fact_dates.dates_reviewed, status) AS end_proposed,
    coalesce(can_end, true) AS can_end
FROM (SELECT *, typed_tail(tail_id) AS typed FROM chosen_facts)
LEFT JOIN fact_dates USING (fact_id)
LEFT JOIN reports USING (fact_id)
LEFT JOIN (SELECT fact_id, current_in_kb, can_end FROM timed_triples) AS timed USING (fact_id)
LEFT JOIN labels USING (head_id, relation, tail_id)
LEFT JOIN sources USING (fact_id)
LEFT JOIN entities AS head ON head.entity_id = head_id
LEFT JOIN entities AS tail ON tail.entity_id = tail_id
LEFT JOIN judged_entities AS old_head ON old_head.entity_id = head_id
LEFT JOIN judged_entities AS old_tail ON old_tail.entity_id = tail_id;

-- The KB may have the same date or amount, more or less precisely.
-- if rows: facts WHERE is_value(tail_id) AND NOT in_kb
UPDATE facts SET in_kb = true
WHERE fact_id IN (
    SELECT fact_id FROM facts AS f JOIN triples AS k USING (head_id, relation)
    WHERE NOT in_kb AND is_value(f.tail_id) AND is_value(k.tail_id) AND values_agree(k.tail_id, f.tail_id)
);

-- Two values conflict unless one has ended, and may have done so before the other started.
-- if rows: timed_triples WHERE len(owners) > 0 AND current_in_kb IS NOT NULL
UPDATE facts SET conflict = true
WHERE NOT in_kb AND fact_id IN (
    WITH holders AS (
        SELECT
            fact_id, relation, unnest(owners) AS owner, current_in_kb IS NOT NULL AS is_listed,
            coalesce(ended, false) AS ended, if(ended, earliest_day(valid_to), NULL) AS end_day, latest_day(valid_from) AS start_day
        FROM timed_triples LEFT JOIN merged_periods USING (fact_id)
    )
    SELECT one.fact_id
    FROM holders AS one JOIN holders AS other USING (owner, relation)
    WHERE other.is_listed
        AND NOT (one.ended AND coalesce(one.end_day <= other.start_day, true))
        AND NOT (other.ended AND coalesce(other.end_day <= one.start_day, true))
);
