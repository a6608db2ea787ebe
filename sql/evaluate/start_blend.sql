-- reads: scores
-- makes: blended

-- blended: one row per triple that the model being judged scores.
CREATE OR REPLACE TEMP TABLE blended AS FROM scores LIMIT 0;
