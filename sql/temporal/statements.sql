-- reads: dating_tasks, time_statements, labels
-- makes: fact_statements
-- changes: chosen_facts, support

-- fact_statements: one row per triple and statement about when it held.
CREATE OR REPLACE TEMP TABLE fact_statements AS
SELECT * EXCLUDE entities FROM dating_tasks JOIN time_statements USING (task_key);

-- A planned fact is removed, unless another passage, the KB or a verdict supports it.
-- if rows: fact_statements
DELETE FROM support
WHERE (fact_id, passage_id) IN (SELECT (fact_id, passage_id) FROM fact_statements WHERE kind = 'plan');

-- if rows: fact_statements
DELETE FROM chosen_facts
WHERE status = 'proposed'
    AND fact_id IN (SELECT fact_id FROM fact_statements WHERE kind = 'plan')
    AND fact_id NOT IN (SELECT fact_id FROM support)
    AND (head_id, relation, tail_id) NOT IN (SELECT (head_id, relation, tail_id) FROM labels);

-- A passage that ends a fact is evidence for it.
-- if rows: fact_statements
INSERT INTO support
SELECT DISTINCT ON (fact_id, passage_id)
    fact_id, passage_id, doc_id, passage_start, head_mention, tail_mention, logit
FROM fact_statements ANTI JOIN support USING (fact_id, passage_id)
WHERE ended
ORDER BY fact_id, passage_id, round(logit, 3) DESC, head_mention, tail_mention;
