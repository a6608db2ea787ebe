-- reads: published.fact_changes
-- makes: fact_changes, stated_periods, time_evidence, fact_qualifiers
-- What a file that was published before facts had dates lacks, so that it can be read before the next run.
CREATE TEMP VIEW fact_changes AS
FROM published.fact_changes UNION ALL BY NAME SELECT NULL::VARCHAR[] AS logged_as, NULL::BOOLEAN AS ended WHERE false;
CREATE TEMP TABLE stated_periods (
    fact_id VARCHAR, period INTEGER, valid_from VARCHAR, valid_to VARCHAR, ended BOOLEAN,
    ended_by VARCHAR, end_reported DATE, earliest DATE, latest DATE
);
CREATE TEMP TABLE time_evidence (
    fact_id VARCHAR, doc_id VARCHAR, date DATE, text VARCHAR, valid_from VARCHAR, valid_to VARCHAR,
    ended BOOLEAN, score DOUBLE
);
CREATE TEMP TABLE fact_qualifiers (
    fact_id VARCHAR, qualifier VARCHAR, value_id VARCHAR, value VARCHAR, score DOUBLE,
    doc_id VARCHAR, evidence VARCHAR
);
