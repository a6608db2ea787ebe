-- reads: $pairs, instances, passages
-- makes: pair_sentences

-- pair_sentences: one row per pair in the table $pairs and distinct sentence that names both, at
-- the two closest mentions. A sentence is cut 400 characters beyond them. A larger bag is cut to
-- $max_sentences, sampled by a hash. `bag_size` is its size before that.
CREATE OR REPLACE TEMP TABLE pair_sentences AS
WITH located_mentions AS (
    SELECT passage_id, generate_subscripts(mentions, 1) - 1 AS position, unnest(mentions) AS m
    FROM passages
    WHERE passage_id IN (
        SELECT passage_id FROM instances SEMI JOIN query_table($pairs) USING (head_id, tail_id)
    )
),
closest AS (
    SELECT
        passage_id,
        h.m.entity_id AS head_id, t.m.entity_id AS tail_id,
        h.position AS head_mention, t.position AS tail_mention,
        h.m AS head, t.m AS tail,
        if(h.position < t.position, h.m, t.m) AS one,
        if(h.position < t.position, t.m, h.m) AS two
    FROM located_mentions AS h
    JOIN located_mentions AS t USING (passage_id)
    SEMI JOIN query_table($pairs) AS pairs
        ON pairs.head_id = h.m.entity_id AND pairs.tail_id = t.m.entity_id
    WHERE h.m.sentence = t.m.sentence
    QUALIFY row_number() OVER (
        PARTITION BY passage_id, h.m.entity_id, t.m.entity_id, h.m.sentence
        ORDER BY abs(h.m.start_char - t.m.start_char), h.position, t.position
    ) = 1
),
truncated_rows AS (
    SELECT
        head_id, tail_id, passage_id, head_mention, tail_mention,
        greatest(one.sentence_start, one.start_char - 400) AS shift,
        text[shift + 1 : greatest(least(two.sentence_end, two.end_char + 400), one.end_char)]
            AS sentence,
        [head.start_char - shift, head.end_char - shift] AS head_span,
        [tail.start_char - shift, tail.end_char - shift] AS tail_span,
        if($with_phrases, list_sort(list_distinct(
            [phrase_between(text, one, two)] || phrases_around(text, one) || phrases_around(text, two)
        )), []) AS phrases
    FROM closest JOIN passages USING (passage_id)
),
distinct_sentences AS (
    SELECT DISTINCT ON (head_id, tail_id, sentence) * EXCLUDE shift
    FROM truncated_rows
    ORDER BY head_id, tail_id, sentence, passage_id, head_mention
)
SELECT
    *,
    row_number() OVER (PARTITION BY head_id, tail_id ORDER BY md5(sentence)) AS draw,
    count(*) OVER (PARTITION BY head_id, tail_id) AS bag_size
FROM distinct_sentences
QUALIFY draw <= $max_sentences;
