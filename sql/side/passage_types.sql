-- reads: guessed_types, type_sets, type_sets_of, passage_entities, placements, global_entity_types
-- reads: local_entity_types, spans
-- makes: global_entities, passage_entity_types, link_confidences, local_type_sets, local_roles
-- makes: local_entities, passage_roles
-- changes: inferred_types

CREATE OR REPLACE TEMP MACRO types_in(guesses) AS nullif([guess.type FOR guess IN guesses], []);

-- `shown_types` are the entity's types, or else the predicted ones, which never exclude a pair.
CREATE OR REPLACE TEMP MACRO describe_entity(entity_id, name, types, guesses) AS {
    'name': name,
    'types': types,
    'shown_types': coalesce(types_in(guesses), types),
    'type_set': type_set_id(entity_id, types),
    'role_hash': hash([[entity_id, name], types, types_in(guesses)]::VARCHAR)
};

CREATE OR REPLACE TEMP TABLE global_entities AS
SELECT entity_id, 1::DOUBLE AS confidence, guesses, unnest(describe_entity(entity_id, name, types, guesses)) FROM global_entity_types;

CREATE OR REPLACE TEMP TABLE local_entities AS
WITH guessed AS (
    SELECT local_entity_types.* REPLACE (coalesce(local_row.guesses, local_entity_types.guesses) AS guesses)
    FROM local_entity_types LEFT JOIN guessed_types AS local_row USING (passage_id, entity_id)
)
SELECT passage_id, entity_id, confidence, guesses, unnest(describe_entity(entity_id, name, types, guesses)) FROM guessed;

-- link_confidences: one row per passage and KB entity whose links in its documents are all uncertain.
CREATE OR REPLACE TEMP TABLE link_confidences AS
WITH by_text AS (
    SELECT content_id, entity_id, max(confidence) AS confidence FROM spans
    WHERE confidence IS NOT NULL AND name IS NULL
    GROUP BY ALL
)
SELECT passage_id, entity_id, max(confidence) AS confidence
FROM by_text JOIN placements USING (content_id)
GROUP BY ALL;

-- passage_entity_types: one row per passage and entity in it, with its model inputs.
CREATE OR REPLACE TEMP VIEW passage_entity_types AS
SELECT passage_id, global_entities.* REPLACE (coalesce(link_confidences.confidence, 1) AS confidence)
FROM passage_entities JOIN global_entities USING (entity_id)
LEFT JOIN link_confidences USING (passage_id, entity_id)
UNION ALL FROM local_entities;

-- local_roles: the same, with the relations that it fits there.
CREATE OR REPLACE TEMP TABLE local_type_sets AS
FROM type_sets UNION ALL FROM type_sets_of('local_entities') ANTI JOIN type_sets USING (type_set);
CREATE OR REPLACE TEMP VIEW local_roles AS FROM passage_entity_types JOIN local_type_sets USING (type_set);

-- passage_roles: one row per passage, with its entities in the order of their ids.
CREATE OR REPLACE TEMP MACRO passage_roles(chosen) AS TABLE
SELECT
    passage_id,
    list({
        'id': entity_id, 'name': name, 'types': shown_types,
        'head_relations': head_relations, 'tail_relations': tail_relations
    } ORDER BY entity_id) AS entities
FROM (FROM passage_entity_types SEMI JOIN query_table(chosen) USING (passage_id)) JOIN local_type_sets USING (type_set)
GROUP BY passage_id;

-- An entity has the types that are inferred in at least half of its passages.
DELETE FROM inferred_types;
-- if rows: global_entities WHERE guesses IS NOT NULL
-- if rows: local_entities
INSERT INTO inferred_types
WITH guessed AS (
    SELECT entity_id, guesses, count(*) OVER (PARTITION BY entity_id) AS n
    FROM (SELECT entity_id, guesses FROM global_entities UNION ALL SELECT entity_id, guesses FROM local_entities)
    WHERE guesses IS NOT NULL
)
SELECT entity_id, type, round(avg(confidence), 9)
FROM (SELECT entity_id, n, unnest(guesses, recursive := true) FROM guessed)
GROUP BY entity_id, type
HAVING 2 * count(*) >= any_value(n);
