-- reads: scores, verdicts, negatives, rejected_entities, placements, documents, text_scores
-- reads: relations
-- makes: chosen_facts, support
-- chosen_facts: one row per triple that scores above the floor or was accepted, and that is not
-- known to be false.
CREATE OR REPLACE TEMP TABLE chosen_facts AS
SELECT
    fact_id_of(head_id, relation, tail_id) AS fact_id,
    head_id, relation, tail_id, score, text_score, prior_score, coverage, verifier_score,
    coalesce(verdict, 'proposed') AS status
FROM (
    SELECT * EXCLUDE fact_id
    FROM scores FULL JOIN verdicts USING (head_id, relation, tail_id)
    WHERE score >= $min_score OR verdict = 'accepted'
)
WHERE head_id NOT IN (FROM rejected_entities) AND tail_id NOT IN (FROM rejected_entities);

-- if rows: negatives
DELETE FROM chosen_facts AS f USING negatives AS n
WHERE n.head_id = f.head_id AND n.relation = f.relation AND (n.tail_id IS NULL OR values_agree(n.tail_id, f.tail_id));

-- support: one row per fact and passage that supports it, which is the best passage and any
-- other that is nearly as good or more likely than not. A repeated passage is credited to the
-- first document that holds it.
-- if rows: chosen_facts
CREATE OR REPLACE TEMP TABLE support AS
WITH first_documents AS (
    SELECT DISTINCT ON (passage_id) passage_id, doc_id, start_char AS passage_start
    FROM placements JOIN documents USING (content_id)
    ORDER BY passage_id, doc_id, start_char
),
oriented AS (
    SELECT
        head_of(head_id, tail_id, is_symmetric) AS fact_head,
        tail_of(head_id, tail_id, is_symmetric) AS fact_tail,
        relation, passage_id, logit,
        if(fact_head = head_id, head_mention, tail_mention) AS head_at,
        if(fact_head = head_id, tail_mention, head_mention) AS tail_at
    FROM text_scores JOIN relations USING (relation)
)
SELECT fact_id, passage_id, doc_id, passage_start, head_at, tail_at, logit
FROM oriented
JOIN chosen_facts AS f ON f.head_id = fact_head AND f.relation = oriented.relation AND f.tail_id = fact_tail
JOIN first_documents USING (passage_id)
QUALIFY logit >= least(max(logit) OVER (PARTITION BY fact_id) - 2, 0);
