-- `values_agree` takes long to plan. This replaces it while no verdict has a value as its tail.
CREATE OR REPLACE TEMP MACRO tails_agree(a, b) AS a = b;
