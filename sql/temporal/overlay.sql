-- reads: review_lines, merged_periods, fact_dates
-- makes: redated_facts, fact_periods, time_columns
-- redated_facts: one row per fact that has a date correction in the log, with its current dates.
-- if rows: review_lines WHERE periods IS NOT NULL
CREATE OR REPLACE TEMP TABLE redated_facts AS
WITH corrected AS (SELECT DISTINCT fact_id FROM review_lines WHERE periods IS NOT NULL)
SELECT * REPLACE (coalesce(ended, false) AS ended, coalesce(dates_reviewed, false) AS dates_reviewed)
FROM corrected LEFT JOIN (FROM fact_dates SEMI JOIN corrected USING (fact_id)) USING (fact_id);

CREATE OR REPLACE TEMP VIEW fact_periods AS FROM merged_periods;

-- time_columns: empty. It supplies these columns to a published file that predates them.
CREATE OR REPLACE TEMP TABLE time_columns (
    n_sources BIGINT, valid_from VARCHAR, valid_to VARCHAR, valid_from_date DATE, valid_to_date DATE, ended BOOLEAN,
    first_reported DATE, last_reported DATE, dates_reviewed BOOLEAN, current_in_kb BOOLEAN,
    end_proposed BOOLEAN, can_end BOOLEAN
);
