-- Relative dates are linked, and near-duplicates count once in a score.
DELETE FROM stamps WHERE name IN ('link', 'score');

-- The document date against which the text's relative dates were linked.
ALTER TABLE linked ADD COLUMN date DATE;

-- One row per passage that stands in a near-duplicate, with the first such text.
CREATE VIEW passage_clusters AS
SELECT DISTINCT ON (passage_id) passage_id, cluster_id, content_id
FROM placements JOIN content_clusters USING (content_id)
ORDER BY passage_id, content_id;
