-- reads: entities, labels, passages, relations, verdicts

-- One row: a hash of all the data that training can see.
SELECT md5(string_agg(part, ' ' ORDER BY name))
FROM (
    SELECT 'passages' AS name, bit_xor(md5_number(passage_id))::VARCHAR AS part FROM passages
    UNION ALL SELECT 'labels', bit_xor(md5_number(labels::VARCHAR))::VARCHAR FROM labels
    UNION ALL SELECT 'entities', bit_xor(md5_number(entities::VARCHAR))::VARCHAR FROM entities
    UNION ALL SELECT 'relations', bit_xor(md5_number(relations::VARCHAR))::VARCHAR FROM relations
    UNION ALL SELECT 'verdicts', bit_xor(md5_number(verdicts::VARCHAR))::VARCHAR FROM verdicts
);
