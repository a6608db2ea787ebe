-- reads: passage_entity_types, frozen_entities, frozen_passages, passages, pooled
-- makes: pair_distances, passage_mentions, entity_salience

-- passage_mentions: one row per mention in a passage that is the best one of some triple.
CREATE OR REPLACE TEMP TABLE passage_mentions AS
SELECT passage_id, is_new, unnest(mentions, recursive := true)
FROM (
    SELECT passage_id, mentions, md5_number_lower(text) NOT IN (FROM frozen_passages) AS is_new
    FROM passages SEMI JOIN pooled USING (passage_id)
);

-- pair_distances: one row per such passage and ordered pair in it, with how near the two come, and how near
-- they stay. `overlap` is the share of their sentences that name both. `closeness` is how near a
-- mention stands to the other entity on average, for the one of the two that strays more.
CREATE OR REPLACE TEMP TABLE pair_distances AS
WITH numbered AS (
    SELECT
        *, row_number() OVER () AS mention,
        row_number() OVER (PARTITION BY passage_id, entity_id, sentence) = 1 AS once_a_sentence
    FROM passage_mentions
),
by_mention AS (
    SELECT
        passage_id, one.entity_id AS head_id, two.entity_id AS tail_id, one.once_a_sentence, one.mention,
        min(greatest(one.start_char - two.end_char, two.start_char - one.end_char, 0)) AS characters,
        min(abs(one.sentence - two.sentence)) AS sentences,
        count(*) FILTER (one.sentence = two.sentence) AS n_together,
        count(*) FILTER (two.once_a_sentence) AS n_tail_sentences
    FROM numbered AS one JOIN numbered AS two USING (passage_id)
    WHERE one.entity_id <> two.entity_id
    GROUP BY 1, 2, 3, 4, 5
),
directed AS (
    SELECT
        passage_id, head_id, tail_id,
        min(characters) AS characters, min(sentences) AS sentences, sum(n_together)::BIGINT AS n_together,
        count(*) FILTER (once_a_sentence AND sentences = 0)
            / (count(*) FILTER (once_a_sentence AND sentences > 0) + max(n_tail_sentences)) AS overlap,
        avg(10 / (10 + characters)) AS closeness
    FROM by_mention
    GROUP BY 1, 2, 3
)
SELECT * REPLACE (
    min(closeness) OVER (PARTITION BY passage_id, least(head_id, tail_id), greatest(head_id, tail_id)) AS closeness
)
FROM directed;

-- entity_salience: one row per such passage and entity in it: where and how often it is named, on its
-- own and against the others of its type.
CREATE OR REPLACE TEMP TABLE entity_salience AS
WITH mention_counts AS (
    SELECT passage_id, is_new, entity_id, count(*) AS n, min(start_char) AS first_char, min(sentence) AS first_sentence
    FROM passage_mentions
    GROUP BY ALL
),
frequency AS (SELECT entity_id, n_passages FROM frozen_entities),
same_type_counts AS (
    SELECT pair_distances.passage_id, head_id AS entity_id, sum((other.confidence * overlap) ^ 2) AS n_companions
    FROM pair_distances
    JOIN passage_entity_types AS one ON one.passage_id = pair_distances.passage_id AND one.entity_id = head_id
    JOIN passage_entity_types AS other ON other.passage_id = pair_distances.passage_id AND other.entity_id = tail_id
    WHERE overlap > 0 AND one.types = other.types
    GROUP BY 1, 2
)
SELECT
    passage_id, entity_id, confidence, is_new,
    ln(n) AS mentions,
    n / sum(n) OVER same_types AS share,
    n / max(n) OVER same_types AS dominance,
    (first_sentence = 0)::INTEGER AS opens,
    ln(rank() OVER (same_types ORDER BY first_char)) AS place,
    ln(count(*) OVER same_types) AS peers,
    ln(1 + coalesce(n_companions, 0)) AS companions,
    ln(frozen_count(n_passages, is_new)) AS frequency
FROM mention_counts
JOIN passage_entity_types USING (passage_id, entity_id)
LEFT JOIN same_type_counts USING (passage_id, entity_id)
LEFT JOIN frequency USING (entity_id)
WINDOW same_types AS (PARTITION BY passage_id, types);
