-- reads: facts, fact_periods
-- One row per fact among $ids whose periods an acceptance records: a person has given them, or
-- they end a KB triple.
SELECT
    fact_id,
    list({valid_from: coalesce(valid_from, ''), valid_to: coalesce(valid_to, ''), ended: ended} ORDER BY period)
FROM fact_periods
WHERE fact_id IN (SELECT fact_id FROM facts WHERE end_proposed OR dates_reviewed)
    AND fact_id IN (SELECT unnest($ids::VARCHAR[]))
GROUP BY fact_id;
