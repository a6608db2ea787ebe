-- reads: files, records, unreadable, contents
-- makes: new_files, new_records, new_unreadable, new_contents, new_signatures, file_indicators
-- makes: replaced_files
-- Empty tables for what is read from changed files, until ingest/sync merges it.
CREATE OR REPLACE TEMP TABLE new_files AS FROM files LIMIT 0;
CREATE OR REPLACE TEMP TABLE new_records AS SELECT * EXCLUDE held_by FROM records LIMIT 0;
CREATE OR REPLACE TEMP TABLE new_unreadable AS FROM unreadable LIMIT 0;
CREATE OR REPLACE TEMP TABLE new_contents AS FROM contents LIMIT 0;
CREATE OR REPLACE TEMP TABLE new_signatures AS SELECT path, signature FROM files LIMIT 0;

-- file_indicators: one row per observation on a file or directory that ingest/losses uses.
CREATE OR REPLACE TEMP TABLE file_indicators (path VARCHAR, indicator VARCHAR);

-- replaced_files: one row per file in new_files, but for those of which only the new end was read.
CREATE OR REPLACE TEMP VIEW replaced_files AS
SELECT source, path FROM new_files ANTI JOIN (FROM file_indicators WHERE indicator = 'grown') USING (path);
