-- reads: $chosen, passages
-- makes: entity_features

-- entity_features: one row per row of the table $chosen, with the type classifier's features: the words,
-- ending and shape of its name, and the words around up to 20 mentions. They are those in the row's
-- passage if $by_passage, and else in any.
CREATE OR REPLACE TEMP TABLE entity_features AS
WITH chosen AS (FROM query_table($chosen)),
passage_mentions AS (
    SELECT passage_id, if($by_passage, passage_id, '') AS scope, unnest(mentions) AS m
    FROM passages
    WHERE scope IN (SELECT passage_id FROM chosen)
),
sampled_mentions AS (
    FROM passage_mentions SEMI JOIN chosen ON chosen.entity_id = m.entity_id AND chosen.passage_id = scope
    QUALIFY row_number() OVER (PARTITION BY scope, m.entity_id ORDER BY passage_id, m.start_char) <= 20
),
sides AS (
    SELECT
        scope, m.entity_id AS entity_id,
        string_split(phrases_around(text, m)[1], ' ') AS before,
        string_split(phrases_around(text, m)[2], ' ') AS after
    FROM sampled_mentions JOIN passages USING (passage_id)
),
contexts AS (
    SELECT
        scope AS passage_id, entity_id,
        flatten(list([
            'before:' || before[-1], 'before:' || before[-2] || ' ' || before[-1],
            'after:' || after[1], 'after:' || after[1] || ' ' || after[2]
        ])) AS clues
    FROM sides
    GROUP BY scope, entity_id
)
SELECT
    passage_id, entity_id, name, types,
    list_sort(list_distinct(
        clues
        || ['word:' || word FOR word IN words_of(name)]
        || ['ending:' || lower(name[-n:]) FOR n IN [2, 3, 4]]
        || ['opening:' || lower(name[:3]), 'last:' || words_of(name)[-1]]
        || ['shape:' || regexp_replace(regexp_replace(regexp_replace(
            name[:40], '\p{Ll}+', 'a', 'g'), '\p{Lu}+', 'A', 'g'), '\pN+', '0', 'g')]
    )) AS features
FROM chosen JOIN contexts USING (passage_id, entity_id)
ORDER BY entity_id, passage_id;
