-- reads: text_scores
-- makes: drawn_scores

-- drawn_scores: the text scores of a few passages or sentences of each judged pair.
CREATE OR REPLACE TEMP TABLE drawn_scores AS FROM text_scores LIMIT 0;
