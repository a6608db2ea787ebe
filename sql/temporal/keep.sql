-- reads: timed_triples, fact_dates, stated_periods, merged_periods, fact_statements, passages
-- reads: scores, verdicts, dating_tasks, qualifier_statements
-- makes: kept_stated_periods, kept_periods, kept_time_evidence, kept_qualifiers
-- changes: chosen_facts
-- A triple that the KB holds as current, and that has ended, is a fact whatever its score.
-- if rows: stated_periods
-- if rows: corrected_periods
INSERT INTO chosen_facts BY NAME
SELECT timed.fact_id, head_id, relation, tail_id, scores.* EXCLUDE (head_id, relation, tail_id), coalesce(verdict, 'proposed') AS status
FROM (FROM timed_triples ANTI JOIN chosen_facts USING (fact_id) SEMI JOIN (FROM fact_dates WHERE ended) USING (fact_id)) AS timed
LEFT JOIN scores USING (head_id, relation, tail_id)
LEFT JOIN verdicts USING (head_id, relation, tail_id)
WHERE current_in_kb;

CREATE OR REPLACE TABLE kept_stated_periods AS FROM stated_periods SEMI JOIN chosen_facts USING (fact_id);
CREATE OR REPLACE TABLE kept_periods AS FROM merged_periods SEMI JOIN chosen_facts USING (fact_id);

-- kept_time_evidence: one row per fact and sentence that dates or ends it.
-- if rows: fact_statements
CREATE OR REPLACE TABLE kept_time_evidence AS
SELECT
    fact_id, doc_id, first_date AS date, text[start_char + 1 : end_char] AS text,
    valid_from, valid_to, ended, 1 / (1 + exp(-max(logit)::DOUBLE)) AS score
FROM (FROM fact_statements SEMI JOIN chosen_facts USING (fact_id)) JOIN passages USING (passage_id)
WHERE kind = 'period'
GROUP BY ALL;

-- kept_qualifiers: one row per fact, qualifier and value, with its best sentence.
-- if rows: qualifier_statements
CREATE OR REPLACE TABLE kept_qualifiers AS
SELECT DISTINCT ON (fact_id, qualifier, value_id)
    fact_id, qualifier, value_id, value, 1 / (1 + exp(-logit::DOUBLE)) AS score,
    value_date_start(value_id) AS value_date, value_number(value_id) AS value_number, value_unit(value_id) AS value_unit,
    doc_id, text[start_char + 1 : end_char] AS evidence
FROM (FROM dating_tasks SEMI JOIN chosen_facts USING (fact_id))
JOIN qualifier_statements USING (task_key) JOIN passages USING (passage_id)
ORDER BY fact_id, qualifier, value_id, round(logit, 3) DESC, doc_id, passage_start;
