-- reads: $signatures, mentioned
-- makes: type_sets, type_sets_of, roles, sides

-- sides: two rows per relation in the table $signatures, whose positions count from 0.
CREATE OR REPLACE TEMP TABLE sides AS
WITH numbered AS (SELECT row_number() OVER () - 1 AS position, * FROM query_table($signatures))
SELECT position, true AS is_head, head_types::VARCHAR[] AS admitted FROM numbered
UNION ALL SELECT position, false, tail_types FROM numbered;

-- Entities with one type set fit the same relations.
CREATE OR REPLACE TEMP MACRO type_set_id(entity_id, types) AS hash(is_value(entity_id), len(types), types);

-- type_sets_of: one row per type set in a table, with the relations whose signature admits it as
-- head and as tail. Where either side has no type, anything fits, except that values and entities
-- never match each other.
CREATE OR REPLACE TEMP MACRO type_sets_of(typed) AS TABLE
WITH existing_rows AS (
    SELECT type_set_id(entity_id, types) AS type_set, any_value(types) AS types, bool_or(is_value(entity_id)) AS of_value
    FROM query_table(typed)
    GROUP BY ALL
),
compatible_rows AS (
    SELECT type_set, position, is_head
    FROM (SELECT type_set, unnest(types) AS type FROM existing_rows)
    JOIN (SELECT position, is_head, unnest(admitted) AS type FROM sides) USING (type)
    UNION
    SELECT type_set, position, is_head FROM existing_rows, (FROM sides WHERE len(admitted) = 0)
    WHERE NOT of_value OR (NOT is_head AND NOT EXISTS (FROM sides WHERE len(admitted) > 0))
    UNION
    SELECT type_set, position, is_head
    FROM (FROM existing_rows WHERE len(types) = 0),
        (FROM sides WHERE NOT list_has_all(['date', 'number', 'quantity'], admitted))
)
SELECT
    type_set,
    list_sort(coalesce(list(position) FILTER (is_head), [])) AS head_relations,
    list_sort(coalesce(list(position) FILTER (NOT is_head), [])) AS tail_relations
FROM existing_rows LEFT JOIN compatible_rows USING (type_set)
GROUP BY type_set;

CREATE OR REPLACE TEMP TABLE type_sets AS FROM type_sets_of('mentioned');

-- roles: one row per entity in a passage, with the relations that it fits.
CREATE OR REPLACE TEMP VIEW roles AS
SELECT entity_id, type_sets.* FROM mentioned JOIN type_sets ON type_set = type_set_id(entity_id, types);
