-- reads: kb_entities
-- changes: linked, names_found, shared_names, placements, entity_traits, entities
-- Invalidate every text's links. Passages stay until it is known which of them recur.
DELETE FROM linked;
DELETE FROM names_found;
DELETE FROM shared_names;
DELETE FROM placements;
DELETE FROM entity_traits;
DELETE FROM entities WHERE entity_id NOT IN (SELECT entity_id FROM kb_entities);
