-- The letter keeps a spreadsheet from reading the id as a number.
CREATE OR REPLACE TEMP MACRO fact_id_of(head_id, relation, tail_id) AS
    'f' || md5(head_id || chr(31) || relation || chr(31) || tail_id)[:15];

-- A symmetric fact is one row, with the smaller id as its head.
CREATE OR REPLACE TEMP MACRO head_of(head_id, tail_id, is_symmetric) AS
    if(is_symmetric, least(head_id, tail_id), head_id);
CREATE OR REPLACE TEMP MACRO tail_of(head_id, tail_id, is_symmetric) AS
    if(is_symmetric, greatest(head_id, tail_id), tail_id);

-- An end of Wilson's 95% interval for k hits in n. `side` is -1 or 1.
CREATE OR REPLACE TEMP MACRO wilson(k, n, side) AS
    CASE WHEN n > 0 THEN
        least(greatest((k + 1.92 + side * 1.96 * sqrt(k * (n - k) / n + 0.96)) / (n + 3.84), 0), 1)
    END;

-- Two spellings of a name with the same key differ only in case, accents and spacing.
CREATE OR REPLACE TEMP MACRO name_key(name) AS
    regexp_replace(lower(strip_accents(name)), '\s+', ' ', 'g');
