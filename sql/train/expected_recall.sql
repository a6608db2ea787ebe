-- reads: kb_entities, spans
-- The KB's expected recall of the names in later documents, from 0 to 1. A KB that was made from the
-- corpus has no unmentioned entities. It is 1 with $spare of those for each mentioned one.
SELECT least((count(*) - count(named.entity_id)) / greatest($spare * count(named.entity_id), 1), 1)::DOUBLE
FROM kb_entities LEFT JOIN (SELECT DISTINCT entity_id FROM spans) AS named USING (entity_id);
