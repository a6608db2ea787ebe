-- reads: skipped_input, unmatched_verdicts, reviews, precision, judged_entities, entities, facts
-- reads: decisions
-- makes: skipped, kept_reviews, kept_precision, kept_decisions, unmentioned_entities, kept_keys
-- What publishing needs of the reviews, which are temporary tables. $faults and $keys are JSON.
CREATE OR REPLACE TABLE skipped AS
FROM skipped_input
UNION ALL
SELECT 'reviews', cells[1], cells[2]::BIGINT, cells[3] FROM unnest(from_json($faults, '[["VARCHAR"]]')) AS given (cells)
UNION ALL
SELECT 'reviews', $reviews_file, line, problem FROM unmatched_verdicts;

CREATE OR REPLACE TABLE kept_reviews AS FROM reviews;
CREATE OR REPLACE TABLE kept_precision AS FROM precision;
CREATE OR REPLACE TABLE kept_decisions AS FROM decisions;

-- unmentioned_entities: one row per new entity that only an accepted fact still names.
-- if rows: judged_entities
CREATE OR REPLACE TABLE unmentioned_entities AS
FROM judged_entities ANTI JOIN entities USING (entity_id)
WHERE entity_id IN (SELECT unnest([head_id, tail_id]) FROM facts WHERE NOT supported);

-- kept_keys: one row per line of verdicts or decisions that went into these tables.
CREATE OR REPLACE TABLE kept_keys AS
SELECT cells[1] AS file, cells[2] AS key FROM unnest(from_json($keys, '[["VARCHAR"]]')) AS given (cells);
