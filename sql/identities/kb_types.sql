-- reads: entity_types
-- One row: the types of the new entity $id that the KB uses too, in the KB's spelling. An inferred
-- type counts only if it has no other.
WITH kb_type_names AS (SELECT lower(type) AS key, mode(type) AS kb_type FROM entity_types WHERE source = 'kb' GROUP BY key),
entity_type_rows AS (
    SELECT kb_type FROM entity_types JOIN kb_type_names ON key = lower(type)
    WHERE entity_id = $id
    QUALIFY rank() OVER (ORDER BY source = 'inferred', if(source = 'inferred', confidence, 1) DESC) = 1
)
SELECT list_sort(list(DISTINCT kb_type)) FROM entity_type_rows;
