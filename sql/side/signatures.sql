-- reads: entities, labels, relations, triples
-- makes: open_relations, signatures

-- open_relations: one row per relation that may be read by its template even if it has no types. Every
-- pair is then a candidate, so in a long list only those with a template of their own are.
CREATE OR REPLACE TEMP TABLE open_relations AS
SELECT relation FROM relations QUALIFY template IS NOT NULL OR count(*) OVER () <= 50;

-- signatures: one row per relation, with the types of the heads and tails that the KB gives it.
-- Types that relations.csv gives are added. The test slice is excluded.
CREATE OR REPLACE TABLE signatures AS
WITH observed_rows AS (
    SELECT DISTINCT relation, head.types AS head_types, tail.types AS tail_types
    FROM labels
    JOIN entities AS head ON head.entity_id = head_id
    JOIN entities AS tail ON tail.entity_id = tail_id
    WHERE split <> 'test'
    UNION
    SELECT relation, given_head_types, given_tail_types FROM relations
    WHERE len(given_head_types) + len(given_tail_types) > 0
        OR (relation NOT IN (SELECT relation FROM triples) AND relation IN (FROM open_relations))
)
SELECT
    relation,
    list_sort(list_distinct(flatten(list(head_types)))) AS head_types,
    list_sort(list_distinct(flatten(list(tail_types)))) AS tail_types
FROM observed_rows
GROUP BY relation
ORDER BY relation;
