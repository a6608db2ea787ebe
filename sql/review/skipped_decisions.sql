-- reads: skipped
-- One row per line of the file $path that the last run skipped, paginated.
SELECT record AS line, reason, count(*) OVER () AS total
FROM skipped
WHERE source = 'reviews' AND path = $path
ORDER BY record, reason
LIMIT $limit OFFSET $offset;
