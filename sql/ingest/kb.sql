-- reads: kb_records, kb_rows, value_cells, unresolved_redirects
-- makes: kb_entities, aliases, triples, negatives, relations, labels, unknown_entities
-- makes: respelled_types

-- respelled_types: one row, which maps each type to a commoner one that differs only in letter case.
CREATE OR REPLACE TEMP TABLE respelled_types AS
WITH counted AS (
    SELECT type, count(*) AS n
    FROM (SELECT unnest(parts_of(cells[3])) AS type FROM kb_rows WHERE kind IN ('entities', 'namesake'))
    GROUP BY type
),
paired AS (
    SELECT type, first(type) OVER (PARTITION BY lower(type) ORDER BY n DESC, type DESC) AS usual FROM counted
)
SELECT map(coalesce(list(type), []), coalesce(list(usual), [])) AS usual FROM paired WHERE type <> usual;

-- kb_entities: one row per entity, and per value. An entity's first row gives its name; later rows
-- add names and types.
CREATE OR REPLACE TABLE kb_entities AS
WITH named AS (
    SELECT
        cells[1] AS entity_id,
        first(
            cells[2] ORDER BY cells[2] = '', coalesce(cells[4], '0'), held_by IS NOT NULL, path, line, cells[2]
        ) AS name,
        list_sort(list_distinct(flatten(list([coalesce(usual[type], type) FOR type IN parts_of(cells[3])])))) AS types
    FROM kb_rows, respelled_types
    WHERE kind IN ('entities', 'namesake') AND NOT is_value(cells[1])
    GROUP BY cells[1]
    HAVING max(cells[2]) <> ''
),
described AS (
    SELECT
        cells[1] AS entity_id,
        first(cells[2] ORDER BY coalesce(cells[3], '0'), held_by IS NOT NULL, path, line, cells[2]) AS description
    FROM kb_rows
    WHERE kind = 'description' AND cells[2] <> ''
    GROUP BY cells[1]
)
FROM named LEFT JOIN described USING (entity_id)
UNION ALL
SELECT DISTINCT value_id, name, [value_kind], NULL FROM value_cells WHERE value_id IS NOT NULL;

-- aliases: one row per entity and surface form, and one per blocked alias. A block with no
-- entity holds for all of them.
CREATE OR REPLACE TABLE aliases AS
SELECT cells[1] AS entity_id, cells[2] AS alias, if(bool_or(kind = 'entities'), 'name', 'alias') AS role
FROM kb_rows
WHERE kind IN ('entities', 'aliases') AND cells[2] <> '' AND NOT is_value(cells[1])
    AND cells[1] IN (SELECT entity_id FROM kb_entities)
GROUP BY cells[1], cells[2]
UNION
SELECT cells[2], cells[1], 'blocked' FROM kb_rows WHERE kind = 'blocked';

-- triples: one row per KB triple from a known entity, to a known entity or a value.
CREATE OR REPLACE TABLE triples AS
SELECT DISTINCT cells[1] AS head_id, cells[2] AS relation, cells[3] AS tail_id
FROM kb_rows
WHERE kind IN ('triples', 'hierarchy') AND NOT is_value(cells[1])
    AND cells[1] IN (SELECT entity_id FROM kb_entities)
    AND cells[3] IN (SELECT entity_id FROM kb_entities);

-- relations: one row per relation that relations.csv lists or a triple uses. A graph's label or
-- description has its language's rank in cells[10].
CREATE OR REPLACE TABLE relations AS
WITH listed AS (
    SELECT
        cells[1] AS relation,
        first(cells[2] ORDER BY coalesce(cells[10], '0'), held_by IS NOT NULL, path, line, cells[2])
            FILTER (cells[2] <> '') AS name,
        list_sort(list_distinct(flatten(list(parts_of(cells[3]))))) AS aliases,
        bool_or(cells[4] = 'true') AS is_symmetric,
        bool_or(cells[5] = 'true') AS single_valued,
        first(cells[6] ORDER BY coalesce(cells[10], '0'), held_by IS NOT NULL, path, line, cells[6])
            FILTER (cells[6] <> '') AS description,
        list_sort(list_distinct(flatten(list(parts_of(cells[7]))))) AS head_types,
        list_sort(list_distinct(flatten(list(parts_of(cells[8]))))) AS tail_types,
        first(cells[9] ORDER BY held_by IS NOT NULL, path, line, cells[9]) FILTER (cells[9] <> '') AS template
    FROM kb_rows
    WHERE kind = 'relations'
    GROUP BY cells[1]
)
SELECT
    relation,
    coalesce(name, relation) AS name,
    coalesce(aliases, []) AS aliases,
    coalesce(is_symmetric, false) AS is_symmetric,
    coalesce(single_valued, false) AS single_valued,
    description,
    coalesce(head_types, []) AS given_head_types,
    coalesce(tail_types, []) AS given_tail_types,
    template
FROM listed FULL JOIN (SELECT DISTINCT relation FROM triples) USING (relation);

-- labels: one row per ordered pair and relation that the KB gives it.
CREATE OR REPLACE TABLE labels AS
SELECT *, split_of(head_id, tail_id) AS split
FROM (
    FROM triples
    UNION
    SELECT tail_id, relation, head_id FROM triples JOIN relations USING (relation)
    WHERE is_symmetric AND NOT is_value(tail_id)
)
WHERE head_id <> tail_id;

-- negatives: one row per triple that the KB says is false, both ways round if its relation is
-- symmetric. With no tail, the head has no such relation to anything. A triple that the KB also
-- holds is true.
CREATE OR REPLACE TABLE negatives AS
WITH input_rows AS (
    SELECT cells[1] AS head_id, cells[2] AS relation, nullif(cells[3], '') AS tail_id
    FROM kb_rows WHERE kind = 'negatives'
)
FROM (
    FROM input_rows
    UNION
    SELECT tail_id, relation, head_id FROM input_rows JOIN relations USING (relation)
    WHERE is_symmetric AND NOT is_value(tail_id)
)
ANTI JOIN labels USING (head_id, relation, tail_id);

-- unknown_entities: one row per record that names an entity which the KB does not list, or whose
-- value or redirect cannot be parsed.
CREATE OR REPLACE TABLE unknown_entities AS
WITH named AS (
    SELECT
        source, path, line,
        unnest(if(cells[3] <> '', [cells[1], cells[3]], [cells[1]])) AS entity_id
    FROM kb_rows
    WHERE kind IN ('aliases', 'triples', 'negatives')
)
SELECT
    source, path, line,
    'no entity has the id "'
        || string_agg(DISTINCT entity_id, '" or "' ORDER BY entity_id) || '"' AS reason
FROM named ANTI JOIN kb_entities USING (entity_id)
GROUP BY ALL
UNION ALL
SELECT source, path, line, problem
FROM kb_records JOIN value_cells ON relation = cells[2] AND cell = tail_text(cells)
WHERE kind IN ('triples', 'negatives', 'literal') AND problem IS NOT NULL
UNION ALL
FROM unresolved_redirects;
