-- reads: labels, passage_entities, triples
-- makes: spelled_values
-- changes: labels
-- spelled_values: one row per KB triple with a value, and value beside its head that agrees with it.
-- Where a passage has the very value, it is only that.
-- if rows: triples WHERE is_value(tail_id)
CREATE OR REPLACE TABLE spelled_values AS
WITH nearby_values AS (
    SELECT passage_id, head.entity_id AS head_id, tail.entity_id AS spelled_id
    FROM passage_entities AS head JOIN passage_entities AS tail USING (passage_id)
    WHERE is_value(tail.entity_id)
        AND head.entity_id IN (SELECT head_id FROM triples WHERE is_value(tail_id))
)
SELECT DISTINCT head_id, relation, tail_id, spelled_id
FROM nearby_values JOIN (FROM triples WHERE is_value(tail_id)) USING (head_id)
WHERE values_agree(tail_id, spelled_id)
QUALIFY spelled_id = tail_id
    OR NOT bool_or(spelled_id = tail_id) OVER (PARTITION BY passage_id, head_id, relation, tail_id);

-- A value is a label as the text spells it, so 1867 is one where the KB has 7 November 1867.
DELETE FROM labels WHERE is_value(tail_id);
-- if rows: triples WHERE is_value(tail_id)
INSERT INTO labels BY NAME
SELECT *, split_of(head_id, tail_id) AS split
FROM (
    SELECT DISTINCT head_id, relation, coalesce(spelled_id, t.tail_id) AS tail_id
    FROM triples AS t LEFT JOIN spelled_values USING (head_id, relation, tail_id)
    WHERE is_value(t.tail_id)
);
