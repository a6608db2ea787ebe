-- reads: frozen_entities, kb_entities, linked_decisions, mentioned, passage_entities, placements
-- reads: spans
-- makes: global_entity_types, local_entity_types, unclassified_entities
-- changes: guessed_types
-- An entity's model inputs in a passage do not depend on other documents, except for
-- those that it was trained with.

-- global_entity_types: one row per entity with the same inputs in every passage. $has_classifier is whether the
-- model infers types.
CREATE OR REPLACE TEMP TABLE global_entity_types AS
SELECT entity_id, name, mentioned.types, if(len(mentioned.types) = 0, frozen.guesses, NULL) AS guesses
FROM mentioned LEFT JOIN frozen_entities AS frozen USING (entity_id)
WHERE (NOT is_provisional(entity_id) OR entity_id IN (SELECT entity_id FROM kb_entities WHERE is_provisional(entity_id)))
    AND (len(mentioned.types) > 0 OR len(frozen.types) = 0 OR is_value(entity_id) OR NOT $has_classifier);

CREATE OR REPLACE TEMP MACRO with_odds_scaled(probability, factor) AS probability * factor / (1 - probability + probability * factor);

-- local_entity_types: one row per passage and other entity in it. A new entity is as the passage's own
-- documents describe it, unless training has seen it. One that people have merged others into is real.
-- One that the KB omits in the training corpus is less likely to be.
CREATE OR REPLACE TEMP TABLE local_entity_types AS
WITH others AS (FROM mentioned ANTI JOIN global_entity_types USING (entity_id)),
in_texts AS (
    SELECT content_id, entity_id, name, type, confidence FROM spans
    WHERE is_provisional(entity_id) AND name IS NOT NULL
    GROUP BY ALL
),
described AS (
    SELECT passage_id, entity_id, min(name) AS name, min(type) AS type, max(confidence) AS confidence
    FROM passage_entities
    SEMI JOIN others USING (entity_id)
    JOIN placements USING (passage_id)
    LEFT JOIN in_texts USING (content_id, entity_id)
    GROUP BY ALL
),
typed AS (
    SELECT
        passage_id, entity_id, coalesce(local_row.name, others.name) AS name, frozen.guesses,
        len(frozen.types) = 0 AS was_guessed,
        CASE
            WHEN local_row.name IS NULL AND NOT is_provisional(entity_id) THEN others.types
            ELSE coalesce(frozen.types, if(local_row.type IS NULL, [], [local_row.type]))
        END AS types,
        if(
            entity_id IN (SELECT new_id FROM linked_decisions AS d WHERE new_id <> d.entity_id) OR NOT is_provisional(entity_id),
            1, with_odds_scaled(
                coalesce(greatest(local_row.confidence, frozen.confidence), 1),
                if(frozen.n_passages IS NULL, 1, $unlisted_odds_ratio)
            )
        ) AS confidence
    FROM described AS local_row JOIN others USING (entity_id) LEFT JOIN frozen_entities AS frozen USING (entity_id)
)
SELECT
    passage_id, entity_id, name, types, confidence, if(was_guessed, guesses, NULL) AS guesses,
    $has_classifier AND len(types) = 0 AND was_guessed IS NOT TRUE AS needs_guess
FROM typed;

DELETE FROM guessed_types AS old
WHERE NOT EXISTS (
    FROM local_entity_types AS new
    WHERE needs_guess AND new.passage_id = old.passage_id AND new.entity_id = old.entity_id AND new.name = old.name
);

-- unclassified_entities: one row per passage and entity whose types have yet to be inferred from it.
CREATE OR REPLACE TEMP TABLE unclassified_entities AS
SELECT passage_id, entity_id, name, types
FROM local_entity_types ANTI JOIN guessed_types USING (passage_id, entity_id)
WHERE needs_guess;
