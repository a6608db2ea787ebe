-- Ingest and linking change their tables in place. At the next run, the corpus is read and linked
-- again; the scores of its passages stay.
UPDATE files SET digest = '' WHERE source = 'corpus';
DELETE FROM stamps WHERE name = 'link';

-- `signature` is a file's inode, size and times, if it had been at rest when it was hashed.
ALTER TABLE files ADD COLUMN signature VARCHAR;
ALTER TABLE files ADD COLUMN n_bytes BIGINT;

-- One row per document.
CREATE TABLE IF NOT EXISTS documents (
    doc_id VARCHAR, path VARCHAR, line BIGINT, title VARCHAR, date DATE, extracted BOOLEAN,
    content_id VARCHAR
);

DROP VIEW IF EXISTS document_records;

-- One row per record whose id an earlier document has.
CREATE TABLE duplicate_documents (doc_id VARCHAR, path VARCHAR, line BIGINT);

-- One row per entity of the KB, per new entity and per value.
CREATE TABLE IF NOT EXISTS entities (
    entity_id VARCHAR, name VARCHAR, types VARCHAR[], label VARCHAR
);
ALTER TABLE entities ADD COLUMN IF NOT EXISTS confidence DOUBLE;

-- One row per id whose mentions have changed since `entities` was brought up to date.
CREATE TABLE stale_entities (entity_id VARCHAR);

-- One row per passage and entity in it.
CREATE OR REPLACE TABLE passage_entities AS
SELECT
    passage_id, mention.entity_id AS entity_id,
    list_sort(list_distinct(list(mention.sentence))) AS sentences
FROM (SELECT passage_id, unnest(mentions) AS mention FROM passages)
GROUP BY passage_id, mention.entity_id;

-- One row per alias and start of one of its keys, and per alias and stem of one of its words.
CREATE TABLE aliases_by_start (start VARCHAR, entity_id VARCHAR, alias VARCHAR, role VARCHAR);
CREATE TABLE aliases_by_stem (stem VARCHAR, entity_id VARCHAR, alias VARCHAR, role VARCHAR);

-- One row per entity of the KB, with what settles a shared name, as it stood when the texts were
-- linked.
CREATE TABLE profiles (entity_id VARCHAR, name VARCHAR, types VARCHAR[], neighbours VARCHAR[]);
DROP TABLE linked_profiles;

-- One row per text and shared name in it, with the entities that were known to be named there.
CREATE TABLE shared_names (content_id VARCHAR, candidates VARCHAR[], named VARCHAR[]);

-- The ids in a text's given mentions that the KB does not list.
ALTER TABLE linked ADD COLUMN unknown_ids VARCHAR[];
