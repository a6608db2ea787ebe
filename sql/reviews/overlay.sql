-- reads: published.facts, published.triples, relations, entities, verdicts, judged_entities
-- reads: rejected_entities, review_lines, published.evidence, redated_facts, time_columns
-- makes: unpublished_facts, facts, triples, inherited_evidence, evidence
-- unpublished_facts: one row per accepted fact that is not published. The next run looks for support.
-- if rows: verdicts WHERE verdict = 'accepted'
CREATE OR REPLACE TEMP TABLE unpublished_facts AS
WITH kb_fact_ids AS (
    SELECT fact_id_of(head_of(head_id, tail_id, is_symmetric), relation, tail_of(head_id, tail_id, is_symmetric))
    FROM published.triples JOIN relations USING (relation)
    WHERE origin = 'kb' AND head_id IN (SELECT unnest([head_id, tail_id]) FROM verdicts)
    UNION ALL
    SELECT fact_id FROM verdicts AS accepted JOIN published.triples AS kb_triples USING (head_id, relation)
    WHERE origin = 'kb' AND is_value(accepted.tail_id) AND tails_agree(kb_triples.tail_id, accepted.tail_id)
)
SELECT
    fact_id, head_id, coalesce(head.name, old_head.name, head_id) AS head,
    relation, tail_id, coalesce(tail.name, old_tail.name, tail_id) AS tail,
    0::DOUBLE AS score, fact_id IN (FROM kb_fact_ids) AS in_kb, verdict AS status,
    0 AS n_documents, false AS supported, false AS automatic,
    is_provisional(head_id) OR is_provisional(tail_id) AS provisional,
    NULL::DOUBLE AS coverage, -- So the view has this column over a file of format 1 too.
    unnest(typed)
FROM (SELECT *, typed_tail(tail_id) AS typed FROM verdicts)
ANTI JOIN published.facts USING (fact_id)
LEFT JOIN entities AS head ON head.entity_id = head_id
LEFT JOIN entities AS tail ON tail.entity_id = tail_id
LEFT JOIN judged_entities AS old_head ON old_head.entity_id = head_id
LEFT JOIN judged_entities AS old_tail ON old_tail.entity_id = tail_id
WHERE verdict = 'accepted';

-- Views that shadow the published tables, and include the verdicts recorded since the run.
CREATE OR REPLACE TEMP VIEW facts AS
SELECT old.* REPLACE (
    coalesce(verdict, if(automatic, 'accepted', 'proposed')) AS status,
    automatic AND verdict IS NULL AS automatic,
    if(new.fact_id IS NULL, old.valid_from, new.valid_from) AS valid_from,
    if(new.fact_id IS NULL, old.valid_to, new.valid_to) AS valid_to,
    if(new.fact_id IS NULL, old.valid_from_date, new.valid_from_date) AS valid_from_date,
    if(new.fact_id IS NULL, old.valid_to_date, new.valid_to_date) AS valid_to_date,
    coalesce(new.ended, old.ended, false) AS ended,
    coalesce(new.dates_reviewed, old.dates_reviewed, false) AS dates_reviewed,
    is_end_proposed(
        current_in_kb, coalesce(new.ended, old.ended), coalesce(new.dates_reviewed, old.dates_reviewed), coalesce(verdict, '')
    ) AS end_proposed
)
FROM (
    FROM published.facts WHERE head_id NOT IN (FROM rejected_entities) AND tail_id NOT IN (FROM rejected_entities)
    UNION ALL BY NAME FROM unpublished_facts
    UNION ALL BY NAME FROM time_columns
) AS old
LEFT JOIN (SELECT fact_id, verdict FROM verdicts) USING (fact_id)
LEFT JOIN redated_facts AS new USING (fact_id);

CREATE OR REPLACE TEMP VIEW triples AS
FROM published.triples WHERE origin = 'kb'
UNION ALL BY NAME
SELECT head_id, relation, tail_id, 'accepted' AS origin, unnest(typed), valid_from, valid_to, ended
FROM (SELECT *, typed_tail(tail_id) AS typed FROM facts WHERE status = 'accepted' AND NOT in_kb);

-- inherited_evidence: for a fact that was accepted as a correction and has no published evidence,
-- one row per excerpt that the person saw.
-- if rows: review_lines WHERE len(excerpts) > 0
CREATE OR REPLACE TEMP TABLE inherited_evidence AS
WITH corrections AS (
    FROM review_lines ANTI JOIN published.evidence USING (fact_id)
    WHERE verdict = 'accepted' AND len(excerpts) > 0
    QUALIFY position = max(position) OVER (PARTITION BY fact_id)
),
observed_rows AS (
    SELECT
        fact_id, rank, excerpt.doc_id,
        if(head_id = today[1], excerpt.head_start, excerpt.tail_start) AS head_offset,
        least(excerpt.head_start, excerpt.tail_start) AS first_offset,
        greatest(excerpt.head_start, excerpt.tail_start) AS second_offset
    FROM (SELECT *, unnest(excerpts) AS excerpt, generate_subscripts(excerpts, 1) AS rank FROM corrections)
)
SELECT DISTINCT ON (observed_rows.fact_id, observed_rows.rank)
    observed_rows.fact_id, observed_rows.doc_id, observed_rows.rank, text,
    unnest(if(
        old.head_doc_start = head_offset,
        {
            head_start: old.head_start, head_end: old.head_end, tail_start: old.tail_start, tail_end: old.tail_end,
            head_doc_start: old.head_doc_start, head_doc_end: old.head_doc_end,
            tail_doc_start: old.tail_doc_start, tail_doc_end: old.tail_doc_end
        },
        {
            head_start: old.tail_start, head_end: old.tail_end, tail_start: old.head_start, tail_end: old.head_end,
            head_doc_start: old.tail_doc_start, head_doc_end: old.tail_doc_end,
            tail_doc_start: old.head_doc_start, tail_doc_end: old.head_doc_end
        }
    ))
FROM observed_rows JOIN published.evidence AS old ON old.doc_id = observed_rows.doc_id
    AND least(old.head_doc_start, old.tail_doc_start) = first_offset
    AND greatest(old.head_doc_start, old.tail_doc_start) = second_offset
ORDER BY observed_rows.fact_id, observed_rows.rank, old.fact_id;

CREATE OR REPLACE TEMP VIEW evidence AS
FROM published.evidence UNION ALL BY NAME FROM inherited_evidence;
