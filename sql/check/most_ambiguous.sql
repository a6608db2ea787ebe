-- reads: documents, names_found

-- One row per shared name, for the ten that are left unlinked most often.
SELECT text, candidates, count(*) AS n_mentions, count(*) - count(entity_id) AS n_unlinked
FROM names_found JOIN documents USING (content_id)
WHERE candidates IS NOT NULL AND start_char >= 0
GROUP BY ALL
ORDER BY n_unlinked DESC, n_mentions DESC, text
LIMIT 10;
