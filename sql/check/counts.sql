-- reads: documents, entities, triples

-- One row: the size of the inputs.
SELECT
    (SELECT count(*) FROM documents) AS documents,
    (SELECT count(*) FROM entities WHERE NOT is_value(entity_id)) AS entities,
    (SELECT count(*) FROM triples) AS triples;
