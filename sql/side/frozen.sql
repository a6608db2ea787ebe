-- reads: redirects, stored_entities, stored_pairs, stored_passages
-- makes: frozen_entities, frozen_pairs, frozen_passages
-- The corpus as it was when the model was trained, under current ids. side/freeze counted it.
CREATE OR REPLACE TEMP VIEW frozen_passages AS FROM stored_passages;

-- frozen_entities: one row per entity. Of several that have become one, the most mentioned is used.
CREATE OR REPLACE TEMP TABLE frozen_entities AS
WITH moved AS (
    SELECT coalesce(new_id, entity_id) AS entity_id, n_passages, types, confidence, guesses, entity_id AS former_id
    FROM stored_entities LEFT JOIN redirects ON old_id = entity_id
),
merged AS (SELECT new_id AS entity_id FROM redirects)
SELECT * EXCLUDE former_id FROM moved ANTI JOIN merged USING (entity_id)
UNION ALL
SELECT * EXCLUDE former_id REPLACE ((sum(n_passages) OVER same)::BIGINT AS n_passages)
FROM moved SEMI JOIN merged USING (entity_id)
WINDOW same AS (PARTITION BY entity_id)
QUALIFY row_number() OVER (same ORDER BY moved.n_passages DESC, former_id) = 1;

-- frozen_pairs: one row per unordered pair, or several if some have become one.
CREATE OR REPLACE TEMP VIEW frozen_pairs AS
WITH moved AS (
    SELECT coalesce(one.new_id, one_id) AS a, coalesce(other.new_id, other_id) AS b, n_passages
    FROM stored_pairs
    LEFT JOIN redirects AS one ON one.old_id = one_id
    LEFT JOIN redirects AS other ON other.old_id = other_id
)
SELECT least(a, b) AS one_id, greatest(a, b) AS other_id, n_passages FROM moved;

-- A frozen passage count, plus 1 for the current passage if it is new since training.
CREATE OR REPLACE TEMP MACRO frozen_count(n_passages, is_new) AS
    greatest(coalesce(n_passages, 0) + is_new::INTEGER, 1);
