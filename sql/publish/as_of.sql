-- reads: facts, fact_periods
-- makes: facts_as_of
-- facts_as_of: one row per fact that may have held on a day. It runs with the new file in use, so
-- that the macro's tables carry no database name.
CREATE MACRO facts_as_of(day) AS TABLE
FROM facts
WHERE status <> 'rejected' AND (
    fact_id NOT IN (SELECT fact_id FROM fact_periods)
    OR fact_id IN (SELECT fact_id FROM fact_periods WHERE day::DATE BETWEEN earliest AND latest)
);
