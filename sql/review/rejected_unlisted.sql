-- reads: verdicts, published.facts, triples, entities, judged_entities
-- makes: rejected_unlisted
-- rejected_unlisted: one row per rejected fact that `facts` lacks, because its score is too low.
CREATE OR REPLACE TEMP TABLE rejected_unlisted AS
WITH unlisted AS (FROM verdicts ANTI JOIN published.facts USING (fact_id) WHERE verdict = 'rejected')
SELECT
    fact_id, head_id, coalesce(head.name, old_head.name, head_id) AS head,
    relation, tail_id, coalesce(tail.name, old_tail.name, tail_id) AS tail,
    0::DOUBLE AS score, verdict AS status, false AS held_out, false AS conflict,
    is_provisional(head_id) OR is_provisional(tail_id) AS provisional,
    EXISTS (
        FROM triples AS known
        WHERE origin = 'kb' AND (known.head_id, known.relation, known.tail_id) = (unlisted.head_id, unlisted.relation, unlisted.tail_id)
    ) AS in_kb
FROM unlisted
LEFT JOIN entities AS head ON head.entity_id = head_id
LEFT JOIN entities AS tail ON tail.entity_id = tail_id
LEFT JOIN judged_entities AS old_head ON old_head.entity_id = head_id
LEFT JOIN judged_entities AS old_tail ON old_tail.entity_id = tail_id;
