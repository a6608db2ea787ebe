-- reads: kb_records
-- makes: listed_ids, value_tails, value_cells

-- listed_ids: one row per id that is an entity's. Where nothing lists the entities, the heads are.
CREATE OR REPLACE TEMP TABLE listed_ids AS
SELECT DISTINCT cells[1] AS id
FROM kb_records
WHERE kind IN ('entities', 'label', 'node') OR (kind = 'cell_name' AND cells[2] <> '')
    OR (kind = 'triples' AND NOT EXISTS (FROM kb_records WHERE kind IN ('entities', 'node')));

-- value_tails: one row per relation that may hold values, with its tails. Each has the number of
-- its triples, and whether it is an entity's id or a value's. `given_kind` is from the table of relations.
CREATE OR REPLACE TEMP TABLE value_tails AS
WITH tails AS (
    SELECT
        cells[2] AS relation, tail_text(cells) AS cell, count(*) AS n,
        bool_or(is_value(cells[3])) AS is_value_id,
        bool_or(kind <> 'literal' AND coalesce(exact.id, truncated.id) IS NOT NULL) AS is_entity
    FROM kb_records
    LEFT JOIN listed_ids AS exact ON exact.id = cells[3]
    -- pandas may write the id 7 as 7.0, which must not pass for a number.
    LEFT JOIN listed_ids AS truncated ON truncated.id = if(ends_with(cells[3], '.0'), cells[3][:-3], NULL)
    WHERE kind IN ('triples', 'negatives', 'literal') AND cells[3] <> ''
    GROUP BY ALL
),
input_rows AS (
    SELECT cells[1] AS relation, min(lower(cells[8])) AS given_kind
    FROM kb_records
    WHERE kind = 'relations' AND lower(cells[8]) IN ('date', 'number', 'quantity')
    GROUP BY ALL
),
likely AS (
    SELECT relation FROM tails
    GROUP BY relation
    HAVING bool_or(is_value(cell))
        OR 3 * sum(n) FILTER (NOT is_entity AND regexp_matches(cell, '\p{Nd}')) >= sum(n)
    UNION SELECT relation FROM input_rows
)
SELECT relation, given_kind, list({cell: cell, n: n, is_entity: is_entity, is_value_id: is_value_id}) AS tails
FROM tails SEMI JOIN likely USING (relation) LEFT JOIN input_rows USING (relation)
GROUP BY relation, given_kind;

-- value_cells: one row per relation and tail that is a value, or should be one and has a `problem`.
CREATE OR REPLACE TEMP TABLE value_cells (
    relation VARCHAR, cell VARCHAR, value_id VARCHAR, name VARCHAR, value_kind VARCHAR, problem VARCHAR
);
