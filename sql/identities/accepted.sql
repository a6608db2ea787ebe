-- makes: accepted_entities
-- changes: redirects, kb_rows
-- accepted_entities: one row per entity of $entities, which people have accepted, that the user's KB
-- does not redirect. `successor_id` is the one KB entity that has since gained its name and fits
-- its type. One that shares its name with another by a split has no successor.
CREATE OR REPLACE TEMP TABLE accepted_entities AS
WITH items AS (
    SELECT unnest(item) FROM unnest(from_json($entities, '[{
        "id": "VARCHAR", "name": "VARCHAR", "type": "VARCHAR", "namesakes": ["VARCHAR"], "is_divided": "BOOLEAN"
    }]')) AS given (item)
),
name_matches AS (
    SELECT DISTINCT id, cells[1] AS kb_id, type, namesakes
    FROM items JOIN kb_rows ON name_key(cells[2]) = name_key(name)
    WHERE kind IN ('entities', 'aliases') AND NOT is_divided
),
known_namesakes AS (SELECT id, coalesce(new_id, kb_id) AS kb_id FROM (SELECT id, unnest(namesakes) AS kb_id FROM items) LEFT JOIN redirects ON old_id = kb_id),
compatible_rows AS (
    SELECT id, kb_id
    FROM name_matches ANTI JOIN known_namesakes USING (id, kb_id) JOIN kb_rows ON cells[1] = kb_id AND kind = 'entities'
    GROUP BY id, kb_id, type
    HAVING type = '' OR coalesce(max(cells[3]), '') = '' OR bool_or(list_has_any(parts_of(lower(cells[3])), parts_of(lower(type))))
),
successors AS (SELECT id, min(kb_id) AS successor_id FROM compatible_rows GROUP BY id HAVING count(*) = 1)
SELECT id, name, type, nullif(successor_id, id) AS successor_id
FROM items LEFT JOIN successors USING (id)
WHERE id NOT IN (SELECT old_id FROM redirects);

INSERT INTO redirects SELECT id, successor_id FROM accepted_entities WHERE successor_id IS NOT NULL;

-- The user's triples may have the accepted entity's id, from an export.
-- if rows: accepted_entities
UPDATE kb_rows
SET cells = [coalesce(successors[cells[1]], cells[1]), cells[2], coalesce(successors[cells[3]], cells[3])]
FROM (SELECT map(list(id), list(successor_id)) AS successors FROM accepted_entities WHERE successor_id IS NOT NULL HAVING count(*) > 0)
WHERE kind IN ('triples', 'negatives') AND coalesce(successors[cells[1]], successors[cells[3]]) IS NOT NULL;

INSERT INTO kb_rows BY NAME
SELECT 'kb' AS source, 'identities.jsonl' AS path, 'entities' AS kind, [id, name, type, '9'] AS cells
FROM accepted_entities
WHERE successor_id IS NULL;
