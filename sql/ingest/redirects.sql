-- reads: records
-- makes: redirects, unresolved_redirects, redirect_steps, kb_records

-- What to call an entity that nothing names: the end of its IRI, or else its id.
CREATE OR REPLACE TEMP MACRO name_from_id(id) AS if(
    regexp_matches(id, '^https?://\S+$'),
    replace(coalesce(try(url_decode(regexp_extract(id, '([^/#]+)[/#]*$', 1))), id), '_', ' '),
    id
);

-- The text to parse as a record's value. A typed number has a language-neutral form in cells[4].
CREATE OR REPLACE TEMP MACRO tail_text(cells) AS coalesce(cells[4], cells[3]);

-- redirect_steps: one row per id and id that it is said to have become. An id that the KB lists
-- under a name of its own stays. owl:sameAs has no direction, so it leads to the id that is in use.
-- An id with no-break spaces leads to the same id with plain spaces, if the KB has that too.
CREATE OR REPLACE TEMP TABLE redirect_steps AS
WITH input_rows AS NOT MATERIALIZED (FROM records WHERE source = 'kb'),
listed AS (
    SELECT cells[1] FROM input_rows WHERE kind IN ('entities', 'label', 'relations', 'property')
    EXCEPT SELECT cells[1] FROM input_rows WHERE kind = 'no_entity'
),
in_use AS (
    SELECT unnest(cells[:3]) FROM input_rows
    WHERE kind = 'triples' AND EXISTS (FROM input_rows WHERE kind = 'same_as')
),
same AS (
    SELECT unnest([cells[1], cells[2]]) AS old_id, unnest([cells[2], cells[1]]) AS new_id
    FROM input_rows WHERE kind = 'same_as'
),
ends AS NOT MATERIALIZED (SELECT unnest([cells[1], cells[3]]) AS id FROM input_rows WHERE kind = 'triples'),
respaced AS (
    SELECT DISTINCT id AS old_id, replace(id, chr(160), ' ') AS new_id FROM ends WHERE contains(id, chr(160))
)
FROM (
    SELECT cells[1] AS old_id, cells[2] AS new_id FROM input_rows WHERE kind = 'redirects'
    UNION
    FROM same WHERE old_id NOT IN (FROM in_use) OR new_id IN (FROM listed)
    UNION
    FROM respaced WHERE new_id IN (FROM listed UNION ALL FROM ends)
)
WHERE old_id <> new_id AND old_id NOT IN (FROM listed);

-- redirects: one row per former id of an entity or a relation, with the id at the end of its chain.
-- if rows: redirect_steps
CREATE OR REPLACE TABLE redirects AS
WITH RECURSIVE chains AS (
    SELECT old_id, new_id FROM redirect_steps
    WHERE new_id NOT IN (SELECT old_id FROM redirect_steps)
    UNION
    SELECT step.old_id, chains.new_id
    FROM redirect_steps AS step JOIN chains ON step.new_id = chains.old_id
)
SELECT old_id, min(new_id) AS new_id FROM chains GROUP BY old_id HAVING count(*) = 1;

-- unresolved_redirects: one row per redirect that leads to no id, or to several.
-- if rows: redirect_steps
CREATE OR REPLACE TEMP TABLE unresolved_redirects AS
SELECT
    source, path, line,
    'the redirects of "' || cells[1] || '" lead round in a circle, or to several ids' AS reason
FROM records
WHERE source = 'kb' AND kind = 'redirects'
    AND cells[1] IN (SELECT old_id FROM redirect_steps)
    AND cells[1] NOT IN (SELECT old_id FROM redirects);

-- kb_records: one row per record of the KB, with current ids, but for those about what is no entity.
CREATE OR REPLACE TEMP TABLE kb_records AS
WITH dropped AS (SELECT cells[1] FROM records WHERE source = 'kb' AND kind = 'no_entity'),
redirected AS (
    SELECT records.* REPLACE (
        CASE
            WHEN kind IN ('triples', 'negatives', 'literal', 'hierarchy') THEN [
                coalesce(first.new_id, cells[1]),
                coalesce(second.new_id, cells[2]),
                coalesce(third.new_id, cells[3])
            ] || if(third.new_id IS NULL, cells[4:], [])
            WHEN kind = 'period' THEN [
                coalesce(first.new_id, cells[1]),
                coalesce(second.new_id, cells[2]),
                coalesce(third.new_id, cells[3])
            ] || cells[4:]
            WHEN kind = 'qualifiers' THEN [coalesce(first.new_id, cells[1])] || cells[2:]
            WHEN kind IN ('aliases', 'alt_label', 'type') AND cells[1] NOT IN (FROM dropped)
                THEN [coalesce(first.new_id, cells[1]), cells[2]]
            WHEN kind IN ('node', 'cell_name') AND first.old_id IS NOT NULL
                THEN [first.new_id, if(kind = 'node', name_from_id(first.new_id), '')]
            WHEN kind = 'blocked' THEN [cells[1], coalesce(second.new_id, cells[2])]
            ELSE cells
        END AS cells
    )
    FROM records
    LEFT JOIN redirects AS first ON first.old_id = cells[1]
    LEFT JOIN redirects AS second ON second.old_id = cells[2]
    LEFT JOIN redirects AS third ON third.old_id = cells[3]
    WHERE source = 'kb'
)
FROM redirected
WHERE cells[1] NOT IN (FROM dropped)
    AND NOT (kind IN ('triples', 'negatives') AND cells[3] IN (FROM dropped));
