-- How much the KB's silence on a triple counts. The scores are worked out anew.
ALTER TABLE scores ADD COLUMN coverage DOUBLE;
DELETE FROM stamps WHERE name = 'score';
