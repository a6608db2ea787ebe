-- reads: aliases, linked_aliases, labels, kb_entities, profiles
-- makes: added_aliases, removed_aliases, changed_profiles
-- added_aliases, removed_aliases: one row per alias that has come or gone since the texts were linked.
CREATE OR REPLACE TEMP TABLE added_aliases AS FROM aliases EXCEPT FROM linked_aliases;
CREATE OR REPLACE TEMP TABLE removed_aliases AS FROM linked_aliases EXCEPT FROM aliases;

-- changed_profiles: one row per entity whose profile has changed, with the new one. An entity that
-- is gone has no name. `retyped` covers its name and its description too.
-- The test slice is excluded.
CREATE OR REPLACE TEMP TABLE changed_profiles AS
WITH edges AS (
    SELECT DISTINCT unnest([head_id, tail_id]) AS entity_id, unnest([tail_id, head_id]) AS other
    FROM labels WHERE split <> 'test' AND NOT is_value(tail_id)
),
near AS (SELECT entity_id, list_sort(list(other)) AS others FROM edges GROUP BY entity_id),
current_rows AS (
    SELECT entity_id, name, types, description, coalesce(others, []) AS neighbours
    FROM kb_entities LEFT JOIN near USING (entity_id)
)
SELECT
    entity_id, new.name, new.types, new.description, new.neighbours, old.neighbours AS former_neighbours,
    new.name IS DISTINCT FROM old.name OR new.types IS DISTINCT FROM old.types
        OR new.description IS DISTINCT FROM old.description AS retyped
FROM current_rows AS new FULL JOIN profiles AS old USING (entity_id)
WHERE retyped OR new.neighbours <> old.neighbours;
