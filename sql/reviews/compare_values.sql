-- How a verdict's tail is compared with another tail. See also reviews/compare_ids.
CREATE OR REPLACE TEMP MACRO tails_agree(a, b) AS values_agree(a, b);
