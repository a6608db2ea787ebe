-- reads: kb_entities
-- makes: identity_decisions
-- identity_decisions: one row per entity and text in which a decision changes its id. A NULL
-- content_id applies to all other texts, and a NULL new_id is a rejection. `name` and `type`
-- describe a new_id that the KB lacks, and `names` are the spellings of a split's mentions. A type
-- that the KB does not use is a recogniser's label, and is left out.
CREATE OR REPLACE TABLE identity_decisions AS
WITH items AS (
    SELECT unnest(item) FROM unnest(from_json($rows, '[{
        "entity_id": "VARCHAR", "content_id": "VARCHAR", "new_id": "VARCHAR",
        "name": "VARCHAR", "type": "VARCHAR", "names": ["VARCHAR"]
    }]')) AS given (item)
),
kb_type_names AS (
    SELECT lower(type) AS key, min(type) AS kb_type
    FROM (SELECT unnest(types) AS type FROM kb_entities WHERE $rows <> '[]')
    GROUP BY key
)
SELECT items.* REPLACE (kb_type AS type) FROM items LEFT JOIN kb_type_names ON key = lower(type);
