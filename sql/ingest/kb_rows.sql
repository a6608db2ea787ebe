-- reads: kb_records, value_cells
-- makes: kb_rows, kb_statements, kb_vocabulary

-- kb_statements: one row per record with a head, a relation and a tail. A tail that is a value
-- becomes its id, and one that fails to be is left out, as is a literal that holds text.
CREATE OR REPLACE TEMP TABLE kb_statements AS
SELECT kb_records.* REPLACE (
    if(kind = 'literal', 'triples', kind) AS kind,
    if(value_id IS NULL, cells, [cells[1], cells[2], value_id]) AS cells
)
FROM kb_records LEFT JOIN value_cells ON relation = cells[2] AND cell = tail_text(cells)
WHERE kind IN ('triples', 'negatives', 'hierarchy', 'literal')
    AND problem IS NULL AND (kind <> 'literal' OR value_id IS NOT NULL);

-- kb_vocabulary: one row per id that a graph names, but that is no entity: a property, an ontology,
-- or a class. A class is an entity after all if a triple joins it, if it is an OBO term, or if the
-- graph has nothing but classes.
CREATE OR REPLACE TEMP TABLE kb_vocabulary AS
WITH typed AS (SELECT cells[1] AS id, cells[2] AS type FROM kb_records WHERE kind = 'type'),
properties AS (
    SELECT cells[2] AS id FROM kb_records WHERE kind IN ('triples', 'negatives', 'literal', 'hierarchy')
    UNION SELECT cells[1] FROM kb_records WHERE kind = 'property'
    UNION SELECT id FROM typed WHERE regexp_full_match(type, 'http://www\.w3\.org/.*(Property|Ontology|ConceptScheme)')
),
classes AS (
    SELECT type AS id FROM typed
    UNION SELECT id FROM typed WHERE regexp_full_match(type, 'http://www\.w3\.org/.*Class')
    UNION SELECT unnest([cells[1], cells[3]]) FROM kb_records WHERE kind = 'hierarchy'
),
individuals AS (
    SELECT cells[1] FROM kb_records WHERE kind IN ('entities', 'label', 'node')
    EXCEPT FROM properties EXCEPT FROM classes
)
FROM (
    FROM properties
    UNION FROM classes WHERE NOT contains(id, '/obo/') AND EXISTS (FROM individuals)
)
EXCEPT SELECT unnest([cells[1], cells[3]]) FROM kb_statements WHERE kind = 'triples' AND NOT is_value(cells[3]);

-- kb_rows: one row per record, as a row of one of the KB's tables. A `namesake` is an entity whose
-- name, made from its id, is another's label. It is never looked for in text.
CREATE OR REPLACE TEMP TABLE kb_rows AS
WITH about_entities AS NOT MATERIALIZED (FROM kb_records WHERE cells[1] NOT IN (FROM kb_vocabulary)),
listed AS (SELECT cells[1] AS id, cells[2] AS name FROM about_entities WHERE kind IN ('label', 'entities')),
named AS (
    SELECT id FROM listed
    UNION SELECT cells[1] FROM kb_records WHERE kind = 'cell_name' AND cells[2] <> ''
)
FROM kb_records WHERE kind IN ('entities', 'aliases', 'relations', 'blocked', 'description')
UNION ALL
-- An ontology's own date is no triple of the KB.
FROM kb_statements WHERE NOT (is_value(cells[3]) AND cells[1] IN (FROM kb_vocabulary))
UNION ALL
SELECT * REPLACE ('entities' AS kind, if(kind = 'type', [cells[1], '', cells[2]], cells) AS cells)
FROM about_entities
WHERE kind = 'label'
    OR (kind = 'type' AND NOT regexp_full_match(cells[2], '.*(/owl#(Class|NamedIndividual)|/rdf-schema#Class)'))
    OR (kind = 'cell_name' AND cells[1] NOT IN (SELECT id FROM listed))
UNION ALL
SELECT * REPLACE (if(cells[2] IN (SELECT name FROM listed), 'namesake', 'entities') AS kind)
FROM kb_records
WHERE kind = 'node' AND cells[1] NOT IN (FROM named)
UNION ALL
SELECT * REPLACE ('aliases' AS kind) FROM about_entities
WHERE kind = 'alt_label'
    AND cells[1] IN (FROM named UNION SELECT cells[1] FROM kb_records WHERE kind = 'node')
UNION ALL
SELECT * REPLACE (
    'relations' AS kind,
    CASE kind
        WHEN 'property' THEN cells
        WHEN 'label' THEN [cells[1], cells[2], '', '', '', '', '', '', '', cells[4]]
        WHEN 'alt_label' THEN [cells[1], '', cells[2]]
        ELSE [cells[1], '', '', '', '', cells[2], '', '', '', cells[3]]
    END AS cells
)
FROM kb_records
WHERE kind IN ('property', 'label', 'alt_label', 'description')
    AND cells[1] IN (SELECT cells[2] FROM kb_statements)
UNION ALL
-- Where nothing lists the entities, the cells of the triples are their names.
SELECT * EXCLUDE id REPLACE ('entities' AS kind, [id, name_from_id(id), ''] AS cells)
FROM (
    SELECT *, unnest([cells[1], cells[3]]) AS id FROM kb_statements
    WHERE kind <> 'hierarchy' AND NOT EXISTS (FROM kb_records WHERE kind IN ('entities', 'node'))
)
WHERE id <> '' AND id NOT IN (FROM named);
