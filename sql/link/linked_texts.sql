-- reads: contents, linked
-- One row per linked text in which names were looked for, under its title.
SELECT content_id, concat_ws(chr(10), title, text) AS text
FROM contents JOIN linked USING (content_id)
WHERE given IS NULL;
