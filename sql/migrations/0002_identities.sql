-- Facts are read through redirects and people's decisions, and the published tables gain columns.
DELETE FROM stamps WHERE name IN ('facts', 'match', 'publish');
