-- Relations gain a template, and entities a description. The KB is read again at the next run;
-- until then both columns are NULL.
UPDATE files SET digest = '' WHERE source = 'kb';
ALTER TABLE relations ADD COLUMN template VARCHAR;
ALTER TABLE IF EXISTS kb_entities ADD COLUMN description VARCHAR;

-- More spellings of amounts are found in text, so every text is linked again.
DELETE FROM stamps WHERE name IN ('link', 'link rules');
