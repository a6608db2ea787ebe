-- reads: assigned_namesakes
-- changes: stale_contents, namesake_ids
-- Store the namesakes' ids, and mark the texts in which they changed for linking.
-- if rows: assigned_namesakes
-- if rows: namesake_ids
INSERT INTO stale_contents
SELECT content_id FROM (FROM assigned_namesakes EXCEPT FROM namesake_ids)
UNION SELECT content_id FROM (FROM namesake_ids EXCEPT FROM assigned_namesakes);

DELETE FROM namesake_ids;
INSERT INTO namesake_ids FROM assigned_namesakes;
