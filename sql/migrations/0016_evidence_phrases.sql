-- The view is now evidence_phrases, which sql/side/phrases.sql makes.
DROP VIEW IF EXISTS wanted_phrases;
