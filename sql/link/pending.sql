-- reads: contents, passages, titles, content_decisions, spans
-- makes: unlinked, to_link, new_passages
-- changes: stale_contents, linked, names_found, shared_names, placements, linked_decisions
-- changes: stale_entities, entity_traits
-- Unlink the texts that are gone or that a change of the KB, a decision or a title touches.
DELETE FROM linked_decisions;
INSERT INTO linked_decisions FROM content_decisions;

INSERT INTO stale_contents SELECT content_id FROM (SELECT content_id, title, date FROM linked EXCEPT FROM titles);

-- if rows: stale_contents
INSERT INTO stale_entities SELECT DISTINCT entity_id FROM spans SEMI JOIN stale_contents USING (content_id);
DELETE FROM linked WHERE content_id IN (FROM stale_contents);
DELETE FROM names_found WHERE content_id IN (FROM stale_contents);
DELETE FROM shared_names WHERE content_id IN (FROM stale_contents);
DELETE FROM placements WHERE content_id IN (FROM stale_contents);
DELETE FROM entity_traits WHERE content_id IN (FROM stale_contents);
DELETE FROM stale_contents;

-- unlinked: one row per text that is not linked, with its row id in `contents`.
CREATE OR REPLACE TEMP TABLE unlinked AS
SELECT contents.rowid AS row_id, title, date
FROM contents JOIN (FROM titles ANTI JOIN linked USING (content_id)) USING (content_id);

-- to_link: the same with their texts. By row id, DuckDB skips the other texts.
CREATE OR REPLACE TEMP TABLE to_link AS
SELECT contents.*, title, date FROM contents JOIN unlinked ON contents.rowid = row_id;

CREATE OR REPLACE TEMP TABLE new_passages AS FROM passages LIMIT 0;
