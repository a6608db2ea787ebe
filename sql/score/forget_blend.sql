-- changes: blended_counts, blended_edges, blended_passages, scores
-- Invalidate every pair's score. Text scores are kept.
DELETE FROM blended_counts;
DELETE FROM blended_edges;
DELETE FROM blended_passages;
DELETE FROM scores;
