-- reads: entities, passage_entities
-- makes: mentioned

-- mentioned: one row per entity in a passage. In a large KB these are few.
CREATE OR REPLACE TEMP TABLE mentioned AS
SELECT entity_id, name, types, confidence FROM entities SEMI JOIN passage_entities USING (entity_id);
