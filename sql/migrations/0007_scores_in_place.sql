-- Scores and evidence change in place. The next run works them all out once.
DELETE FROM stamps WHERE name IN ('score', 'facts');

-- One row per passage that `scores` reflects, with a hash of its entities' types and text scores.
CREATE TABLE blended_passages (passage_id VARCHAR, state UBIGINT, entity_ids VARCHAR[]);

-- What `scores` reflects of the KB: the tables of sql/score/known.sql, as they were.
CREATE TABLE blended_edges (head_id VARCHAR, relation_index BIGINT, tail_id VARCHAR);
CREATE TABLE blended_counts (entity_id VARCHAR, relation_index BIGINT, n BIGINT);

-- One row per fact and distinct excerpt, the best few of them.
DROP TABLE IF EXISTS evidence;
CREATE TABLE excerpts (
    fact_id VARCHAR, doc_id VARCHAR, text VARCHAR, score DOUBLE,
    head_start INTEGER, head_end INTEGER, tail_start INTEGER, tail_end INTEGER,
    head_doc_start INTEGER, head_doc_end INTEGER, tail_doc_start INTEGER, tail_doc_end INTEGER,
    phrase VARCHAR, rank INTEGER
);

-- One row per fact in `excerpts`, with a hash of the passages that they were chosen from.
CREATE TABLE excerpted (fact_id VARCHAR, state UBIGINT);
