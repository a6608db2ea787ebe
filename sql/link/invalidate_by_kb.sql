-- reads: aliases, added_aliases, removed_aliases, profiles, changed_profiles, names_found
-- reads: shared_names, linked
-- makes: retyped, candidate_degrees, reranked, searched_aliases
-- changes: stale_contents
-- retyped: one row per entity that was added or removed, or has another name or other types.
CREATE OR REPLACE TEMP TABLE retyped AS SELECT entity_id FROM changed_profiles WHERE retyped;

INSERT INTO stale_contents
SELECT content_id FROM names_found SEMI JOIN retyped USING (entity_id)
UNION
SELECT content_id
FROM (
    SELECT content_id, unnest(candidates) AS entity_id FROM shared_names
    UNION ALL
    SELECT content_id, unnest(unknown_ids) FROM linked
)
SEMI JOIN retyped USING (entity_id);

-- A neighbour helps to disambiguate a shared name where the text names it too.
INSERT INTO stale_contents
WITH gained_or_lost AS (
    SELECT entity_id, other
    FROM (
        SELECT entity_id, unnest(neighbours || former_neighbours) AS other
        FROM changed_profiles WHERE NOT retyped
    )
    GROUP BY entity_id, other
    HAVING count(*) = 1
)
SELECT DISTINCT content_id
FROM (SELECT content_id, named, unnest(candidates) AS entity_id FROM shared_names)
JOIN gained_or_lost USING (entity_id)
WHERE list_contains(named, other);

-- candidate_degrees: one row per shared name with an owner whose neighbours have changed. `counts` are the
-- owners' numbers of neighbours, before and now.
CREATE OR REPLACE TEMP TABLE candidate_degrees AS
WITH names AS (
    SELECT row_number() OVER () AS number, candidates FROM (SELECT DISTINCT candidates FROM shared_names)
),
owners AS (SELECT number, unnest(candidates) AS entity_id FROM names),
counted AS (
    SELECT number, list(DISTINCT [len(old.neighbours), len(coalesce(new.neighbours, old.neighbours))]) AS counts
    FROM owners JOIN profiles AS old USING (entity_id) LEFT JOIN changed_profiles AS new USING (entity_id)
    GROUP BY number
    HAVING count(new.neighbours) > 0
)
SELECT candidates, counts FROM names JOIN counted USING (number);

-- reranked: those of them that entity popularity may now resolve differently.
CREATE OR REPLACE TEMP TABLE reranked (candidates VARCHAR[]);

-- searched_aliases: one row per alias that may now match where it did not, or the reverse. An
-- entity's types decide whether a word in lower case is its name.
CREATE OR REPLACE TEMP TABLE searched_aliases AS
SELECT DISTINCT entity_id, alias, 'alias' AS role
FROM (FROM added_aliases UNION ALL FROM removed_aliases UNION ALL FROM aliases SEMI JOIN retyped USING (entity_id));
