-- The KB gains redirects, negatives, values, and more about each relation. Its files are read
-- again at the next run; until then the new tables and columns are empty.
UPDATE files SET digest = '' WHERE source = 'kb';
UPDATE records SET cells = cells || ['', '', '']
WHERE source = 'kb' AND kind IN ('relations', 'property') AND len(cells) = 5;

CREATE TABLE IF NOT EXISTS redirects (old_id VARCHAR, new_id VARCHAR);
CREATE TABLE IF NOT EXISTS negatives (head_id VARCHAR, relation VARCHAR, tail_id VARCHAR);

CREATE TABLE IF NOT EXISTS relations (
    relation VARCHAR, name VARCHAR, aliases VARCHAR[], is_symmetric BOOLEAN, single_valued BOOLEAN
);
ALTER TABLE relations ADD COLUMN description VARCHAR;
ALTER TABLE relations ADD COLUMN given_head_types VARCHAR[] DEFAULT [];
ALTER TABLE relations ADD COLUMN given_tail_types VARCHAR[] DEFAULT [];

CREATE MACRO is_value(id) AS starts_with(id, 'value:');
