-- reads: documents, entities, spans

-- One row per surface form and KB entity, for the ten with the most expected wrong mentions.
SELECT text, entity_id, entities.name, round(avg(spans.confidence), 2) AS mean_confidence, count(*) AS n_mentions
FROM spans JOIN documents USING (content_id) JOIN entities USING (entity_id)
WHERE spans.name IS NULL AND spans.confidence < 0.8 AND source NOT IN ('pronoun', 'description')
GROUP BY ALL
ORDER BY (1 - mean_confidence) * sqrt(n_mentions) DESC, text, entity_id
LIMIT 10;
