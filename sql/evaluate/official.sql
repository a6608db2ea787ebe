-- reads: gold, instances, judged_pairs, relations
-- makes: imported_gold
-- changes: gold, judged_pairs

-- An imported split. If it lists no pairs, every pair in its documents is ranked.
CREATE OR REPLACE TEMP TABLE imported_gold AS
SELECT DISTINCT
    head_of(head_id, tail_id, is_symmetric) AS head_id,
    relation,
    tail_of(head_id, tail_id, is_symmetric) AS tail_id
FROM gold LEFT JOIN relations USING (relation);

DELETE FROM gold;
INSERT INTO gold FROM imported_gold;

INSERT INTO judged_pairs
SELECT DISTINCT head_id, tail_id FROM instances WHERE NOT EXISTS (FROM judged_pairs);
