-- reads: kb_triples, paths

-- One row per kind of path and relation that at least two training pairs with such a path have:
-- inverse, implied and two-step relations.
WITH observed_rows AS (FROM paths WHERE split_of(head_id, tail_id) = 'train'),
totals AS (SELECT first, second, count(*) AS n_pairs FROM observed_rows GROUP BY ALL)
SELECT first, second, relation_index, count(*) AS n_hits, n_pairs
FROM observed_rows JOIN kb_triples USING (head_id, tail_id) JOIN totals USING (first, second)
WHERE (first, second) <> (relation_index, 0)
GROUP BY ALL
HAVING n_hits >= 2
ORDER BY ALL;
