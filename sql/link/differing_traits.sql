-- reads: entity_traits

-- One row per new entity whose texts give it different traits, with each text's.
SELECT entity_id, list((content_id, birth_year, fields))
FROM entity_traits
GROUP BY entity_id
HAVING count(DISTINCT (birth_year, fields)) > 1;
