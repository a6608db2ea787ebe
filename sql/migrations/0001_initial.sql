-- Format version 1. Tables made with CREATE OR REPLACE in other files are derived, and belong to
-- the stage that makes them. Large tables have no keys: DuckDB does not compact indexed tables.

-- One row per stage: the fingerprint of the inputs on which it last finished.
CREATE TABLE stamps (name VARCHAR PRIMARY KEY, value VARCHAR);

-- One row per input file. `source` is 'corpus' or 'kb'.
CREATE TABLE files (source VARCHAR, path VARCHAR, digest VARCHAR);

-- One row per record last read from a file. `kind` is a KB table's name, or says how a document
-- was read. A document's cells are id, title, content id and date.
-- `held_by` is set on a last good copy: it is the digest of what now cannot be read.
CREATE TABLE records (
    source VARCHAR, path VARCHAR, line BIGINT, kind VARCHAR, cells VARCHAR[], held_by VARCHAR
);

-- One row per record, or whole file, that cannot be read.
CREATE TABLE unreadable (
    source VARCHAR, path VARCHAR, line BIGINT, key VARCHAR, digest VARCHAR, reason VARCHAR
);

-- One row per distinct text with its given mentions and sentence starts, keyed by their hash.
CREATE TABLE contents (
    content_id VARCHAR,
    text VARCHAR,
    given STRUCT(start_char INTEGER, end_char INTEGER, entity_id VARCHAR)[],
    sentences INTEGER[]
);

-- One row per entity and alias, as they stood when the texts were linked.
CREATE TABLE linked_aliases (entity_id VARCHAR, alias VARCHAR, role VARCHAR);

-- One row per entity, with hashes of what else linking knew of it then.
CREATE TABLE linked_profiles (entity_id VARCHAR, types_hash UBIGINT, neighbours_hash UBIGINT);

-- One row per text whose spans and placements are current.
CREATE TABLE linked (content_id VARCHAR);

-- One row per name found in a text. `candidates` is set where several entities have the name, and
-- then `entity_id` is NULL unless that was settled. `label` is the type of a provisional entity.
CREATE TABLE names_found (
    content_id VARCHAR, start_char INTEGER, end_char INTEGER, entity_id VARCHAR,
    source VARCHAR, candidates VARCHAR[], label VARCHAR, text VARCHAR
);
CREATE VIEW spans AS FROM names_found WHERE entity_id IS NOT NULL;

-- One row per distinct passage, keyed by the hash of its text and mentions.
CREATE TABLE passages (
    passage_id VARCHAR,
    text VARCHAR,
    mentions STRUCT(
        start_char INTEGER, end_char INTEGER, entity_id VARCHAR,
        sentence INTEGER, sentence_start INTEGER, sentence_end INTEGER
    )[]
);

-- One row per place where a passage stands in a text.
CREATE TABLE placements (content_id VARCHAR, passage_id VARCHAR, start_char INTEGER);

-- One row per model and passage that it has read, with a hash of the entity types that it saw.
CREATE TABLE scored (model_id VARCHAR, passage_id VARCHAR, types_hash UBIGINT);

-- One row per model that pools sentences and bag that it has read, with a hash of what it saw.
CREATE TABLE scored_bags (model_id VARCHAR, head_id VARCHAR, tail_id VARCHAR, bag_hash UBIGINT);

-- One row per model, passage or sentence, and triple with a text score. The mentions count from 0.
-- `bag_logit` is the whole bag's, from a model that pools sentences.
CREATE TABLE text_scores (
    model_id VARCHAR, passage_id VARCHAR, head_id VARCHAR, relation VARCHAR, tail_id VARCHAR,
    head_mention SMALLINT, tail_mention SMALLINT, logit FLOAT, bag_logit FLOAT
);

-- One row per triple that the live model scores.
CREATE TABLE scores (
    head_id VARCHAR, relation VARCHAR, tail_id VARCHAR,
    score DOUBLE, text_score DOUBLE, prior_score DOUBLE
);

-- One row per untyped entity and type that the last model to read found likely.
CREATE TABLE inferred_types (entity_id VARCHAR, type VARCHAR, confidence DOUBLE);

-- One row per embedding or parse of a text. It goes when its passage does.
CREATE TABLE cache (key VARCHAR, passage_id VARCHAR, value BLOB);

-- One row per relation and alias that `phrases` were matched to.
CREATE TABLE relation_aliases (relation VARCHAR, alias VARCHAR, source VARCHAR);

-- One row per phrase that has been encoded, with the nearest alias of each relation near it.
CREATE TABLE phrases (
    phrase VARCHAR, matches STRUCT(relation VARCHAR, alias VARCHAR, similarity DOUBLE)[]
);

-- A pair's split depends on nothing but its two ids, so no model ever trains on the test slice.
-- The KB is silent on every pair with a provisional entity, so those are in no split.
CREATE MACRO is_provisional(id) AS starts_with(id, 'provisional:');
CREATE MACRO split_of(a, b) AS if(
    is_provisional(a) OR is_provisional(b),
    'none',
    CASE ('0x' || md5(least(a, b) || chr(31) || greatest(a, b))[:8])::UINTEGER % 10
        WHEN 0 THEN 'test' WHEN 1 THEN 'validation' ELSE 'train'
    END
);

-- The values of a cell such as 'a | b'.
CREATE MACRO parts_of(cell) AS [trim(part) FOR part IN string_split(cell, '|') IF trim(part) <> ''];
