-- Linking gains new entities, values and pronouns, so every text is linked again at the next run.
DELETE FROM stamps WHERE name IN ('link', 'link rules');

-- For a new entity or a value: its name and its type, and the chance that it is an entity.
-- `found_id` is a new entity's id before people's decisions. A name in the title has offsets below 0.
ALTER TABLE names_found ADD COLUMN name VARCHAR;
ALTER TABLE names_found ADD COLUMN type VARCHAR;
ALTER TABLE names_found ADD COLUMN confidence DOUBLE;
ALTER TABLE names_found ADD COLUMN found_id VARCHAR;
CREATE OR REPLACE VIEW spans AS FROM names_found WHERE entity_id IS NOT NULL AND start_char >= 0;

-- The title that the text was linked with.
ALTER TABLE linked ADD COLUMN title VARCHAR;

-- One row per decision on a new entity, as it stood when the texts were linked.
CREATE TABLE linked_decisions (entity_id VARCHAR, content_id VARCHAR, new_id VARCHAR);
