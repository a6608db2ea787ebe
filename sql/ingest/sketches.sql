-- reads: documents, contents
-- makes: changed_bands, unsketched, new_sketches
-- changes: sketches
-- changed_bands: the band values of the texts that have left the corpus, and later of the new ones.
CREATE OR REPLACE TEMP TABLE changed_bands AS
SELECT unnest(bands) AS band FROM sketches ANTI JOIN documents USING (content_id);

DELETE FROM sketches WHERE content_id NOT IN (SELECT content_id FROM documents);

-- unsketched: one row per text of a document that has no sketch.
CREATE OR REPLACE TEMP TABLE unsketched AS
SELECT content_id, text, (sum(strlen(text)) OVER (ROWS UNBOUNDED PRECEDING) // $batch_bytes)::BIGINT AS batch_index
FROM contents SEMI JOIN (FROM documents ANTI JOIN sketches USING (content_id)) USING (content_id);

CREATE OR REPLACE TEMP TABLE new_sketches AS FROM sketches LIMIT 0;
