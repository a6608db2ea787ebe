-- reads: new_files, replaced_files, file_indicators
-- makes: held, former_documents
-- changes: new_records, new_unreadable, records, unreadable, files
-- Replace the records of the files in new_files. A file with no digest is gone, and one that has
-- grown keeps what it had.
--
-- A record that vanishes from a file just as something in that file becomes unreadable was not
-- deleted: it is held for as long as that fault stays. A fault that was already there holds
-- nothing more, so one bad line does not stop deletions for good.
-- A file that failed part of the way through is not half loaded.
-- if rows: new_unreadable
DELETE FROM new_records
WHERE (source, path) IN (SELECT source, path FROM new_unreadable WHERE line IS NULL);
-- if rows: new_unreadable
DELETE FROM new_unreadable
WHERE line IS NOT NULL AND (source, path) IN (SELECT source, path FROM new_unreadable WHERE line IS NULL);

-- if rows: new_unreadable
CREATE OR REPLACE TEMP TABLE held AS
WITH removed_records AS (
    FROM records AS old
    SEMI JOIN (FROM new_unreadable SEMI JOIN replaced_files USING (source, path)) USING (source, path)
    ANTI JOIN new_records AS new
        ON new.source = old.source AND new.path = old.path AND new.kind = old.kind
        AND if(new.source = 'corpus', new.cells[:1], new.cells)
            = if(old.source = 'corpus', old.cells[:1], old.cells)
),
new_faults AS (
    SELECT source, path, key, min(digest) AS digest
    FROM new_unreadable ANTI JOIN unreadable USING (source, path, digest)
    GROUP BY ALL
),
existing_faults AS (SELECT DISTINCT source, path, digest FROM new_unreadable)
SELECT v.* REPLACE (coalesce(existing.digest, keyed.digest, unkeyed.digest) AS held_by)
FROM removed_records AS v
LEFT JOIN existing_faults AS existing
    ON existing.source = v.source AND existing.path = v.path AND existing.digest = v.held_by
LEFT JOIN new_faults AS keyed ON keyed.source = v.source AND keyed.path = v.path AND keyed.key = v.cells[1]
LEFT JOIN (FROM new_faults WHERE key IS NULL) AS unkeyed
    ON unkeyed.source = v.source AND unkeyed.path = v.path
WHERE coalesce(existing.digest, keyed.digest, unkeyed.digest) IS NOT NULL;

-- former_documents: one row per record of the corpus that the statements below may delete.
CREATE OR REPLACE TEMP TABLE former_documents AS
SELECT cells[1] AS doc_id, cells[3] AS content_id
FROM (
    FROM records SEMI JOIN replaced_files USING (source, path)
    UNION ALL
    FROM records WHERE held_by IS NOT NULL
)
WHERE source = 'corpus';

DELETE FROM records USING replaced_files AS file
WHERE records.source = file.source AND records.path = file.path;
INSERT INTO records SELECT *, NULL FROM new_records UNION ALL FROM held;

DELETE FROM unreadable WHERE (source, path) IN (FROM replaced_files);
INSERT INTO unreadable FROM new_unreadable;

DELETE FROM files WHERE (source, path) IN (SELECT source, path FROM new_files);
INSERT INTO files FROM new_files WHERE digest IS NOT NULL;

-- With --allow-deletions, delete the held records of truncated files, but not those of unreadable files.
-- if rows: file_indicators
DELETE FROM records
WHERE held_by IS NOT NULL AND source IN (SELECT path FROM file_indicators WHERE indicator = 'deletions allowed')
    AND (source, path, held_by) IN (SELECT source, path, digest FROM unreadable WHERE line IS NOT NULL);
