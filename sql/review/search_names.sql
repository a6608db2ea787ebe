-- reads: aliases, entities
-- makes: search_names
-- A name without case, accents, spaces or punctuation.
CREATE OR REPLACE TEMP MACRO search_key(name) AS regexp_replace(
    if(
        strlen(name) = length(name),
        lower(name),
        replace(replace(replace(
            translate(strip_accents(lower(name)), 'øłđðħıς', 'olddhiσ'),
        'ß', 'ss'), 'æ', 'ae'), 'œ', 'oe')
    ),
    '[^\pL\pN]+', '', 'g'
);

-- search_names: one row per entity and name or alias, the shortest first.
CREATE OR REPLACE TEMP TABLE search_names AS
SELECT entity_id, search_key(alias) AS key
FROM (SELECT entity_id, alias FROM aliases UNION SELECT entity_id, name FROM entities)
ORDER BY strlen(key), entity_id;
