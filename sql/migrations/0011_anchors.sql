-- Verdicts and splits are anchored to mentions. Decisions are applied to the texts again.
DELETE FROM stamps WHERE name IN ('facts', 'match', 'publish');
ALTER TABLE linked_decisions ADD COLUMN name VARCHAR;
ALTER TABLE linked_decisions ADD COLUMN type VARCHAR;
ALTER TABLE linked_decisions ADD COLUMN names VARCHAR[];

-- One row per document as it was before this migration, until the next run publishes. Earlier
-- verdicts and splits name their documents only by id.
CREATE TABLE legacy_documents AS SELECT doc_id, content_id FROM documents;

-- One row per line of reviews.jsonl, with the entities that it is about today, or the `problem`
-- that keeps it from following them.
CREATE TABLE verdict_targets (
    key VARCHAR, problem VARCHAR,
    head_id VARCHAR, head_name VARCHAR, head_type VARCHAR,
    tail_id VARCHAR, tail_name VARCHAR, tail_type VARCHAR,
    replaces VARCHAR[], coexists VARCHAR[], corrected_to VARCHAR[]
);

-- One row per line of reviews.jsonl and excerpt that the person saw, by its offsets in a text.
CREATE TABLE verdict_excerpts (
    key VARCHAR, rank INTEGER, doc_id VARCHAR, content_id VARCHAR, start BIGINT, "end" BIGINT,
    head_start BIGINT, head_end BIGINT, tail_start BIGINT, tail_end BIGINT
);
