-- Linking gains derived names and descriptions, and scoring gains the verifier. The next run indexes
-- the KB and scores the passages again.
DELETE FROM stamps WHERE name IN ('link', 'link index', 'score', 'facts');
DELETE FROM scored;

ALTER TABLE profiles ADD COLUMN description VARCHAR;

-- One row per entity and acronym, short form or other name that is derived from its own.
CREATE TABLE derived_names (name_key VARCHAR, entity_id VARCHAR, derivation VARCHAR);

-- `logit` combines these two with the mentions' positions. Each is NULL where its model was not used.
ALTER TABLE text_scores ADD COLUMN reader_logit FLOAT;
ALTER TABLE text_scores ADD COLUMN verifier_logit FLOAT;
ALTER TABLE scores ADD COLUMN verifier_score DOUBLE;

-- One row per verifier and question that it has answered, keyed by their hash.
CREATE TABLE verifier_answers (question_key VARCHAR, logit FLOAT);

-- One row per relation that the live model scores with a template.
CREATE TABLE templates (relation VARCHAR, template VARCHAR);
