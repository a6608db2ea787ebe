-- One row per text and new entity whose birth year or field of occupation the text gives.
-- `entity_id` is the id of the entity's name.
CREATE TABLE entity_traits (content_id VARCHAR, entity_id VARCHAR, birth_year INTEGER, fields VARCHAR[]);

-- One row per text and new entity that has a namesake in another text, with the id that it takes.
CREATE TABLE namesake_ids (content_id VARCHAR, entity_id VARCHAR, namesake_id VARCHAR);
