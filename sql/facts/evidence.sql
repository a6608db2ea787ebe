-- reads: support, passages, documents, spans, entities
-- makes: evidence, stale_facts
-- changes: excerpted, excerpts
-- stale_facts: one row per fact whose support has changed. One that has none left has no state.
CREATE OR REPLACE TEMP TABLE stale_facts AS
WITH current_rows AS (
    SELECT
        fact_id,
        hash(bit_xor(hash(hash(passage_id, doc_id, passage_start, head_at, tail_at, logit))), $max_evidence, $context_length) AS state
    FROM support
    GROUP BY fact_id
)
SELECT fact_id, current_rows.state
FROM current_rows FULL JOIN excerpted AS old USING (fact_id)
WHERE current_rows.state IS DISTINCT FROM old.state;

DELETE FROM excerpted WHERE fact_id IN (SELECT fact_id FROM stale_facts);
DELETE FROM excerpts WHERE fact_id IN (SELECT fact_id FROM stale_facts);
INSERT INTO excerpted FROM stale_facts WHERE state IS NOT NULL;

-- Each fact keeps its best $max_evidence distinct excerpts.
-- An excerpt is the sentences of the two mentions, each cut to $context_length characters around its
-- mention. What lies between is kept when it is short, and is otherwise replaced by ' … '.
-- A table row is shown under its header, and a list item under its introduction.
-- if rows: stale_facts
INSERT INTO excerpts BY NAME
WITH best AS (
    FROM support SEMI JOIN stale_facts USING (fact_id)
    QUALIFY row_number() OVER (
        PARTITION BY fact_id ORDER BY round(logit, 3) DESC, doc_id, passage_start, head_at, tail_at
    ) <= 4 * $max_evidence
),
located AS (
    SELECT
        best.*, text,
        passage_start + coalesce(prefix_shifts[head_at + 1], 0) AS head_origin,
        passage_start + coalesce(prefix_shifts[tail_at + 1], 0) AS tail_origin,
        mentions[head_at + 1] AS head,
        mentions[tail_at + 1] AS tail,
        mentions[least(head_at, tail_at) + 1] AS one,
        mentions[greatest(head_at, tail_at) + 1] AS two,
        evidence_headers[least(head_at, tail_at) + 1] AS one_header,
        evidence_headers[greatest(head_at, tail_at) + 1] AS two_header
    FROM best JOIN passages USING (passage_id)
),
bounded AS (
    SELECT
        *,
        greatest(one.sentence_start, one.start_char - $context_length) AS one_start,
        least(one.sentence_end, one.end_char + $context_length) AS one_end,
        greatest(two.sentence_start, two.start_char - $context_length) AS two_start,
        greatest(least(two.sentence_end, two.end_char + $context_length), one_end) AS two_end,
        two_start - one_end > $context_length AS elided,
        coalesce(one_header || chr(10), '') AS prefix,
        prefix || text[one_start + 1 : one_end] AS one_part,
        one_part || ' … ' || if(
            contains(one_part, two_header) IS FALSE, chr(10) || two_header || chr(10), ''
        ) AS before_two,
        one_start - length(prefix) AS one_shift,
        if(elided, two_start - length(before_two), one_shift) AS two_shift,
        if(head_at < tail_at, one_shift, two_shift) AS head_shift,
        if(head_at < tail_at, two_shift, one_shift) AS tail_shift
    FROM located
),
truncated_rows AS (
    SELECT
        fact_id, doc_id, logit,
        if(
            elided,
            before_two || text[two_start + 1 : two_end],
            prefix || text[one_start + 1 : two_end]
        ) AS excerpt,
        (head.start_char - head_shift)::INTEGER AS head_start,
        (head.end_char - head_shift)::INTEGER AS head_end,
        (tail.start_char - tail_shift)::INTEGER AS tail_start,
        (tail.end_char - tail_shift)::INTEGER AS tail_end,
        head_origin + head.start_char AS head_doc_start,
        head_origin + head.end_char AS head_doc_end,
        tail_origin + tail.start_char AS tail_doc_start,
        tail_origin + tail.end_char AS tail_doc_end,
        if(contains(text[one.end_char + 1 : two.start_char], '|'), NULL, phrase_between(text, one, two)) AS phrase,
        row_number() OVER (
            PARTITION BY fact_id
            ORDER BY round(logit, 3) DESC, doc_id, passage_start, head_at, tail_at
        ) AS excerpt_order
    FROM bounded
),
distinct_excerpts AS (
    FROM truncated_rows QUALIFY excerpt_order = min(excerpt_order) OVER (PARTITION BY fact_id, excerpt)
)
SELECT
    * EXCLUDE (excerpt, logit, excerpt_order), excerpt AS text, 1 / (1 + exp(-logit::DOUBLE)) AS score,
    row_number() OVER (PARTITION BY fact_id ORDER BY excerpt_order) AS rank
FROM distinct_excerpts
QUALIFY rank <= $max_evidence;

-- evidence: the excerpts, with the names that their pronouns and descriptions stand for.
CREATE OR REPLACE VIEW evidence AS
WITH referring AS (
    SELECT doc_id, start_char, entities.name
    FROM spans JOIN documents USING (content_id) JOIN entities USING (entity_id)
    WHERE source IN ('pronoun', 'description')
)
SELECT e.*, head.name AS head_stands_for, tail.name AS tail_stands_for
FROM excerpts AS e
LEFT JOIN referring AS head ON head.doc_id = e.doc_id AND head.start_char = head_doc_start
LEFT JOIN referring AS tail ON tail.doc_id = e.doc_id AND tail.start_char = tail_doc_start;
