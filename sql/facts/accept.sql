-- reads: precision, relations, stated_periods, unmatched_verdicts
-- makes: auto_accept_candidates
-- changes: facts
-- Accept what scores above its relation's threshold. Where a relation is single-valued, a fact
-- with a rival is left for a person, as is a conflict, a fact about a provisional entity, and a fact
-- whose verdict needs review, and a fact that would end a KB triple.
CREATE OR REPLACE TEMP TABLE auto_accept_candidates AS
SELECT facts.*, single_valued, is_symmetric
FROM facts JOIN precision USING (relation) JOIN relations USING (relation)
WHERE NOT in_kb AND (status = 'accepted' OR (status = 'proposed' AND score >= threshold));

UPDATE facts SET status = 'accepted', automatic = true
WHERE status = 'proposed' AND NOT conflict AND NOT provisional
    AND fact_id IN (SELECT fact_id FROM auto_accept_candidates)
    AND fact_id NOT IN (SELECT fact_id FROM unmatched_verdicts)
    AND fact_id NOT IN (
        SELECT ended_by FROM stated_periods SEMI JOIN (FROM facts WHERE end_proposed) USING (fact_id) WHERE ended_by IS NOT NULL
    )
    AND fact_id NOT IN (
        SELECT fact_id
        FROM (
            SELECT fact_id, relation, unnest(if(is_symmetric, [head_id, tail_id], [head_id])) AS owner
            FROM auto_accept_candidates WHERE single_valued AND NOT ended
        )
        QUALIFY count(*) OVER (PARTITION BY relation, owner) > 1
    );
