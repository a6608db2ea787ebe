-- reads: kb_records, value_cells, triples, relations
-- changes: kb_periods, qualifiers
-- A symmetric triple has its periods both ways round. An end that is still to come is left out,
-- until the KB is next read.
DELETE FROM kb_periods;
-- if rows: kb_records WHERE kind = 'period'
INSERT INTO kb_periods
WITH input_rows AS (
    SELECT
        cells[1] AS head_id, cells[2] AS relation, coalesce(value_id, cells[3]) AS tail_id,
        nullif(cells[5], '') AS valid_from, cells[6] AS end_cell,
        coalesce(try_cast(cells[7] AS BOOLEAN), end_cell <> '' AND rtrim(end_cell, 'X') <= current_date::VARCHAR) AS ended
    FROM kb_records LEFT JOIN value_cells ON value_cells.relation = cells[2] AND cell = cells[4]
    WHERE kind = 'period'
),
periods AS (
    SELECT head_id, relation, tail_id, valid_from, if(ended, nullif(end_cell, ''), NULL) AS valid_to, ended
    FROM input_rows SEMI JOIN triples USING (head_id, relation, tail_id)
)
FROM periods
UNION
SELECT tail_id, relation, head_id, valid_from, valid_to, ended FROM periods JOIN relations USING (relation)
WHERE is_symmetric;

DELETE FROM qualifiers;
-- if rows: kb_records WHERE kind = 'qualifiers'
INSERT INTO qualifiers
SELECT DISTINCT ON (cells[1], cells[2]) cells[1], cells[2], cells[3], cells[4]
FROM kb_records WHERE kind = 'qualifiers'
ORDER BY cells[1], cells[2], held_by IS NOT NULL, path, line;
