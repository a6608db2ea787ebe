-- reads: triples
-- makes: gold, judged_pairs

-- gold: one row per fact to be retrieved. judged_pairs: one row per ordered pair that is ranked.
CREATE OR REPLACE TEMP TABLE gold AS FROM triples LIMIT 0;
CREATE OR REPLACE TEMP TABLE judged_pairs AS SELECT head_id, tail_id FROM triples LIMIT 0;
