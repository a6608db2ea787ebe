-- reads: facts
-- One row per score bin of width 0.01, descending, with the counts of held-out, reviewed and
-- proposed facts.
SELECT
    least(floor(score * 100), 99)::INTEGER AS bin,
    count(*) FILTER (held_out) AS n_held_out,
    count(*) FILTER (held_out AND in_kb) AS n_agree,
    count(*) FILTER (reviewed) AS n_reviewed,
    count(*) FILTER (reviewed AND status = 'accepted') AS n_accepted,
    count(*) FILTER (status = 'proposed' AND NOT in_kb) AS n_open
FROM (SELECT *, status <> 'proposed' AND NOT automatic AND NOT in_kb AS reviewed FROM facts)
WHERE supported
GROUP BY bin
ORDER BY bin DESC;
