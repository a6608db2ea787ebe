-- A document's record now has two optional cells more: a PubMed citation's version, and its source.
-- The column has another name, since `documents` is often joined with `names_found.source`.
ALTER TABLE documents ADD COLUMN publisher VARCHAR;

-- One row per text of a document: its MinHash signature, in bands of four 16-bit values. A text
-- without words has no bands.
CREATE TABLE sketches (content_id VARCHAR, bands UBIGINT[]);

-- One row per band value and text that is similar to the first text with that value.
CREATE TABLE similar_contents (band UBIGINT, first_id VARCHAR, content_id VARCHAR);

-- One row per text in `similar_contents`. `cluster_id` is the least content id that it is connected to.
CREATE TABLE content_clusters (content_id VARCHAR, cluster_id VARCHAR);

-- One row per document. Copies and near-duplicates share a `cluster_id`.
CREATE VIEW document_clusters AS
SELECT doc_id, coalesce(cluster_id, content_id) AS cluster_id, publisher AS source
FROM documents LEFT JOIN content_clusters USING (content_id);
