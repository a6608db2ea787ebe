-- reads: judged_pairs
-- makes: drawn_pairs

-- drawn_pairs: one row per judged pair. An imported split may list a pair twice.
CREATE OR REPLACE TEMP TABLE drawn_pairs AS SELECT DISTINCT * FROM judged_pairs;
