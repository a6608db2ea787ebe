-- changes: files, stamps, documents, duplicate_documents, passages, passage_entities
-- changes: scored, scored_bags, cache, text_scores, excerpts, excerpted, phrases
-- For a rebuild: forget all that can be recomputed. Records and contents stay, since they may be
-- the last good copy of a file; every file is read again over them. Without their stamps, linking
-- and scoring forget the rest.
UPDATE files SET digest = '';
DELETE FROM stamps WHERE name <> 'deleted text';
DELETE FROM documents;
DELETE FROM duplicate_documents;
DELETE FROM passages;
DELETE FROM passage_entities;
DELETE FROM scored;
DELETE FROM scored_bags;
DELETE FROM cache;
DELETE FROM text_scores;
DELETE FROM excerpts;
DELETE FROM excerpted;
DELETE FROM phrases;
