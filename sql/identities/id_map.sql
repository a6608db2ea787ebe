-- reads: redirects
-- makes: id_map
-- id_map: one row per former id, with the current one. A rejected entity has none.
CREATE OR REPLACE TABLE id_map AS
SELECT old_id, new_id, 'kb' AS source FROM redirects
UNION ALL
SELECT cells[1], cells[2], cells[3]
FROM unnest(from_json($rows, '[["VARCHAR"]]')) AS given (cells)
WHERE cells[1] NOT IN (SELECT old_id FROM redirects);
