-- reads: relations, triples
-- One row per kind of value that some relation takes.
SELECT value_kind(tail_id) AS kind FROM triples WHERE is_value(tail_id)
UNION
SELECT kind FROM (SELECT lower(unnest(given_tail_types)) AS kind FROM relations)
WHERE kind IN ('date', 'number', 'quantity')
ORDER BY kind;
