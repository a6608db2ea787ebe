-- reads: documents, entities, spans

-- One row per surface form and entity, for the ten that are linked most often.
SELECT text, entity_id, entities.name, count(*) AS n_mentions
FROM spans JOIN documents USING (content_id) JOIN entities USING (entity_id)
WHERE source NOT IN ('pronoun', 'description', 'value')
GROUP BY ALL
ORDER BY n_mentions DESC, text, entity_id
LIMIT 10;
