-- Facts gain periods and qualifiers. The next run reads the KB again for its dates.
UPDATE files SET digest = '' WHERE source = 'kb';
DELETE FROM stamps WHERE name IN ('facts', 'match', 'publish');

-- One row per period that the KB gives a triple. The dates are lexical forms.
CREATE TABLE kb_periods (
    head_id VARCHAR, relation VARCHAR, tail_id VARCHAR, valid_from VARCHAR, valid_to VARCHAR, ended BOOLEAN
);

-- One row per relation and qualifier.
CREATE TABLE qualifiers (relation VARCHAR, name VARCHAR, type VARCHAR, template VARCHAR);

-- One row per relation, with a hash of all that decides how its facts are dated.
CREATE TABLE time_rules (relation VARCHAR, can_end BOOLEAN, rules_hash VARCHAR);

-- One row per fact and passage that has been read for dates, keyed as in sql/temporal/pending.sql.
CREATE TABLE dated_passages (task_key VARCHAR);

-- One row per `Statement` of factmill/temporal/statements.py.
CREATE TABLE time_statements (
    task_key VARCHAR, kind VARCHAR, head_mention SMALLINT, tail_mention SMALLINT,
    start_char INTEGER, end_char INTEGER, logit FLOAT, valid_from VARCHAR, valid_to VARCHAR, ended BOOLEAN
);

-- One row per fact, passage and qualifier that has a value there.
CREATE TABLE qualifier_statements (
    task_key VARCHAR, qualifier VARCHAR, value_id VARCHAR, value VARCHAR,
    start_char INTEGER, end_char INTEGER, logit FLOAT
);
