-- makes: verdict_targets, document_contents
-- What a file published in format 7 or earlier lacks, so that it can be read before the next run.
CREATE TEMP TABLE verdict_targets (
    key VARCHAR, problem VARCHAR,
    head_id VARCHAR, head_name VARCHAR, head_type VARCHAR,
    tail_id VARCHAR, tail_name VARCHAR, tail_type VARCHAR,
    replaces VARCHAR[], coexists VARCHAR[], corrected_to VARCHAR[]
);
CREATE TEMP TABLE document_contents (doc_id VARCHAR, content_id VARCHAR);
