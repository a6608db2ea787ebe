-- reads: aliases, kb_entities
-- One row per item of $entities, with the KB entities that have its name and fit its type, except
-- its known `namesakes`. A type that the KB does not use fits any entity.
WITH items AS (
    SELECT unnest(item) FROM unnest(from_json($entities, '[{
        "id": "VARCHAR", "name": "VARCHAR", "type": "VARCHAR", "namesakes": ["VARCHAR"]
    }]')) AS given (item)
),
kb_type_names AS (SELECT list(DISTINCT lower(type)) AS kb_types FROM (SELECT unnest(types) AS type FROM kb_entities))
SELECT id, list_sort(list(DISTINCT entity_id))
FROM kb_type_names, items
JOIN aliases ON name_key(alias) = name_key(items.name) AND role <> 'blocked'
JOIN kb_entities USING (entity_id)
WHERE NOT list_contains(coalesce(namesakes, []), entity_id) AND (
    len(types) = 0
    OR NOT list_has_any(kb_types, parts_of(lower(type)))
    OR list_has_any([lower(kb_type) FOR kb_type IN types], parts_of(lower(type)))
)
GROUP BY id;
