-- reads: changed_passages, current_counts, edges, fresh_scores, passage_entities, stale_pairs
-- changes: blended_counts, blended_edges, blended_passages, scores
-- Replace the stale pairs' scores, and record the inputs that they were computed from.
DELETE FROM scores USING stale_pairs AS stale
WHERE scores.head_id = stale.head_id AND scores.tail_id = stale.tail_id;
INSERT INTO scores FROM fresh_scores;

DELETE FROM blended_passages WHERE passage_id IN (SELECT passage_id FROM changed_passages);
INSERT INTO blended_passages
SELECT passage_id, state, list(entity_id)
FROM changed_passages JOIN passage_entities USING (passage_id)
GROUP BY ALL;

DELETE FROM blended_edges WHERE (head_id, relation_index, tail_id) NOT IN (FROM edges);
INSERT INTO blended_edges FROM edges EXCEPT FROM blended_edges;
DELETE FROM blended_counts WHERE (entity_id, relation_index, n) NOT IN (FROM current_counts);
INSERT INTO blended_counts FROM current_counts EXCEPT FROM blended_counts;
