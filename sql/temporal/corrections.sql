-- reads: stated_periods, verdicts
-- makes: corrected_periods, merged_periods, fact_dates

-- corrected_periods: one row per accepted fact and period in its verdict. An empty list means
-- that the fact holds and is undated. An end that is reported after the verdict still closes the
-- last period.
-- if rows: verdicts WHERE periods IS NOT NULL
CREATE OR REPLACE TEMP TABLE corrected_periods AS
WITH period_lists AS (
    SELECT fact_id, reviewed_at, if(periods = [], [NULL], periods) AS items
    FROM verdicts WHERE verdict = 'accepted' AND periods IS NOT NULL
),
reviewed_periods AS (
    SELECT fact_id, reviewed_at, len(items) AS period_count, unnest(items) AS item, generate_subscripts(items, 1) AS period
    FROM period_lists
),
closed AS (
    SELECT DISTINCT ON (entry.fact_id, entry.period)
        entry.fact_id, entry.period::INTEGER AS period, nullif(item.valid_from, '') AS valid_from,
        coalesce(nullif(item.valid_to, ''), later.valid_to) AS valid_to,
        coalesce(item.ended OR later.ended, false) AS ended, later.ended_by, later.end_reported,
        later.latest, later.fact_id IS NULL AS reviewed
    FROM reviewed_periods AS entry LEFT JOIN stated_periods AS later
        ON later.fact_id = entry.fact_id AND entry.period = period_count AND item.ended IS NOT TRUE
        AND later.ended AND later.end_reported > reviewed_at::DATE
    ORDER BY entry.fact_id, entry.period, later.period
)
SELECT
    * EXCLUDE latest, coalesce(earliest_day(valid_from), '-infinity') AS earliest,
    if(ended, coalesce(latest_day(valid_to), latest, latest_day(valid_from), '-infinity'), 'infinity') AS latest
FROM closed;

-- merged_periods: one row per triple and period.
CREATE OR REPLACE TEMP VIEW merged_periods AS
SELECT *, false AS reviewed FROM stated_periods ANTI JOIN corrected_periods USING (fact_id)
UNION ALL BY NAME
FROM corrected_periods;

-- fact_dates: one row per triple that has a period, with its last period.
CREATE OR REPLACE TEMP VIEW fact_dates AS
SELECT
    fact_id, valid_from, valid_to, earliest_day(valid_from) AS valid_from_date,
    latest_day(valid_to) AS valid_to_date, ended, reviewed AS dates_reviewed
FROM merged_periods
QUALIFY period = max(period) OVER (PARTITION BY fact_id);
