-- reads: logged_changes, relations, id_map
-- makes: followed_changes
-- followed_changes: one row per logged change, under the ids by which the user's systems know its
-- fact. `successor_id` is the fact that it is today. Where an id has changed, `logged` and `today` give
-- the triple as it was and as it is; only then may a symmetric one be reversed.
CREATE OR REPLACE TEMP VIEW followed_changes AS
WITH former AS (SELECT old_id FROM id_map),
marked AS NOT MATERIALIZED (
    SELECT *, head_id IN (FROM former) OR relation IN (FROM former) OR tail_id IN (FROM former) AS has_moved
    FROM logged_changes
),
mapped AS (
    SELECT
        * EXCLUDE (fact_id, head_id, relation, tail_id, has_moved),
        [head_id, relation, tail_id] AS logged,
        [renamed(head_id), renamed(relation), renamed(tail_id)] AS known,
        [followed(head_id), followed(relation), followed(tail_id)] AS today
    FROM marked
    WHERE has_moved
),
oriented_rows AS (
    SELECT mapped.* REPLACE (
        oriented(known, is_symmetric AND known <> logged) AS known,
        oriented(today, is_symmetric AND today <> logged) AS today
    )
    FROM mapped LEFT JOIN relations ON relation = today[2]
)
SELECT * EXCLUDE has_moved, fact_id AS successor_id FROM marked WHERE NOT has_moved
UNION ALL BY NAME
SELECT
    * EXCLUDE known,
    fact_id_of(known[1], known[2], known[3]) AS fact_id,
    known[1] AS head_id, known[2] AS relation, known[3] AS tail_id,
    fact_id_of(today[1], today[2], today[3]) AS successor_id
FROM oriented_rows;
