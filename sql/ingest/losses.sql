-- reads: records, contents, unreadable, new_contents, new_records, replaced_files, file_indicators
-- makes: replaced, incoming_records, file_losses, quarantined_files
-- changes: new_files, new_unreadable
-- Find the files of $source whose losses look accidental, and record each as unreadable, so
-- that ingest/sync keeps its last good copy.

-- replaced: one row per record that the changed files held, and that no fault is about to hold.
CREATE OR REPLACE TEMP TABLE replaced AS
WITH holding AS (
    SELECT path FROM new_unreadable
    WHERE line IS NULL OR (key IS NULL AND (path, digest) NOT IN (SELECT path, digest FROM unreadable))
)
SELECT path, line, if(source = 'corpus', 'documents', kind) AS kind, cells
FROM records
SEMI JOIN replaced_files USING (source, path)
WHERE path NOT IN (FROM holding) AND records.kind <> 'deletion'
    AND coalesce(held_by NOT IN (SELECT digest FROM new_unreadable), true)
    AND (source <> 'corpus' OR cells[3] NOT IN (SELECT content_id FROM contents WHERE NOT regexp_matches(text, '\S')));

-- incoming_records: one row per record that they hold now. A blank document counts as none.
CREATE OR REPLACE TEMP TABLE incoming_records AS
SELECT path, line, if(source = 'corpus', 'documents', kind) AS kind, cells
FROM new_records
WHERE new_records.kind <> 'deletion'
    AND (source <> 'corpus' OR cells[3] NOT IN (SELECT content_id FROM new_contents WHERE NOT regexp_matches(text, '\S')));

-- file_losses: one row per changed file and kind of record that it held. A record that has moved to
-- another file is not lost.
CREATE OR REPLACE TEMP TABLE file_losses AS
WITH ends AS (SELECT path, max(line) AS last_line FROM incoming_records GROUP BY path),
retained_rows AS (
    SELECT kind, unnest(CASE kind
        WHEN 'documents' THEN [cells[:1], cells[3:3]] WHEN 'entities' THEN [cells[:1]] ELSE [cells]
    END) AS key
    FROM incoming_records
),
lost AS (
    SELECT path, kind, count(*) AS n_lost, count(DISTINCT line) FILTER (line > coalesce(last_line, 0)) AS n_cut_lines
    FROM replaced AS old
    ANTI JOIN retained_rows ON retained_rows.kind = old.kind AND key = if(old.kind IN ('documents', 'entities'), cells[:1], cells)
    ANTI JOIN retained_rows AS texts ON texts.kind = old.kind AND texts.key = cells[3:3]
    LEFT JOIN ends USING (path)
    GROUP BY ALL
)
SELECT
    path, kind, n_old, n_lines, coalesce(n_new, 0) AS n_new, last_line,
    coalesce(n_lost, 0) AS n_lost, coalesce(n_cut_lines, 0) AS n_cut_lines
FROM (SELECT path, kind, count(*) AS n_old, count(DISTINCT line) AS n_lines FROM replaced GROUP BY ALL)
LEFT JOIN (SELECT path, kind, count(*) AS n_new FROM incoming_records GROUP BY ALL) USING (path, kind)
LEFT JOIN lost USING (path, kind)
LEFT JOIN ends USING (path);

-- quarantined_files: one row per file that is to be held, with the reason.
CREATE OR REPLACE TEMP TABLE quarantined_files AS
WITH totals AS (
    SELECT kind, n_before, coalesce(n_replaced, 0) - coalesce(n_arriving, 0) AS n_fewer
    FROM (
        SELECT if(source = 'corpus', 'documents', kind) AS kind, count(*) AS n_before
        FROM records WHERE source = $source AND records.kind <> 'deletion' GROUP BY ALL
    )
    LEFT JOIN (SELECT kind, count(*) AS n_replaced FROM replaced GROUP BY ALL) USING (kind)
    LEFT JOIN (SELECT kind, count(*) AS n_arriving FROM incoming_records GROUP BY ALL) USING (kind)
    WHERE kind IN ('documents', 'triples', 'entities')
),
changed AS (
    SELECT
        path, max(last_line) AS last_line, sum(n_new) AS n_new, sum(n_lost) AS n_lost,
        max(n_lines) AS n_lines, max(n_cut_lines) AS n_cut_lines
    FROM file_losses
    GROUP BY path
),
existing_rows AS (FROM changed SEMI JOIN (FROM new_files WHERE digest IS NOT NULL) USING (path)),
-- Files whose new content is a prefix of the old. A database's result is known to be complete.
file_prefixes AS (
    FROM existing_rows
    WHERE path NOT IN (SELECT path FROM file_indicators WHERE indicator = 'whole') AND path NOT IN (
        SELECT path FROM incoming_records JOIN existing_rows USING (path) ANTI JOIN replaced USING (path, line, kind, cells)
        WHERE line < last_line
    )
),
last_records AS (
    SELECT
        path, n_cut_lines,
        coalesce(new_text.text, rtrim(array_to_string(new.cells, chr(31)), chr(31))) AS now,
        coalesce(old_text.text, rtrim(array_to_string(old.cells, chr(31)), chr(31))) AS before
    FROM file_prefixes
    SEMI JOIN (FROM file_indicators WHERE indicator = 'no last line ending') USING (path)
    JOIN incoming_records AS new USING (path)
    JOIN replaced AS old USING (path, kind)
    LEFT JOIN new_contents AS new_text ON kind = 'documents' AND new_text.content_id = new.cells[3]
    LEFT JOIN contents AS old_text ON kind = 'documents' AND old_text.content_id = old.cells[3]
    WHERE new.line IS NOT DISTINCT FROM last_line AND old.line IS NOT DISTINCT FROM last_line
),
damaged AS (
    SELECT path, 1 AS rank, 'it has been emptied' AS reason
    FROM existing_rows
    WHERE n_new = 0 AND n_lost > 0
        AND (path IN (SELECT path FROM file_indicators WHERE indicator = 'blank') OR path IN (SELECT path FROM new_records))
    UNION ALL
    SELECT path, 2, 'it seems cut short, in the middle of its last line'
    FROM last_records
    WHERE now <> before AND starts_with(before, now)
        AND (n_cut_lines > 0 OR regexp_matches(before[length(now) : length(now) + 1], '[\pL\pN]{2}'))
    UNION ALL
    SELECT path, 3, 'it seems cut short, having lost its last ' || n_cut_lines || ' records'
    FROM file_prefixes
    WHERE n_cut_lines >= greatest($few_lines, least($many_lines, $cut_share * n_lines))
    UNION ALL
    SELECT changed.path, 4, 'its directory is empty, as a share is that has not been mounted'
    FROM changed JOIN file_indicators ON indicator = 'empty directory' AND starts_with(changed.path, file_indicators.path || '/')
    WHERE n_lost > 0
    WINDOW directory AS (PARTITION BY file_indicators.path)
    QUALIFY count(*) OVER directory > 1 OR sum(n_lost) OVER directory >= $few_lines
),
truncated_files AS (
    SELECT
        path, kind, n_before, n_lost, n_new, n_old,
        least(
            sum(n_lost) FILTER (path NOT IN (SELECT path FROM damaged)) OVER (PARTITION BY kind), n_fewer
        ) AS n_dropped
    FROM file_losses JOIN totals USING (kind)
),
reasons AS (
    FROM damaged
    UNION ALL
    SELECT path, 5, 'this run would drop ' || n_dropped || ' of the ' || n_before || ' ' || kind
    FROM truncated_files
    WHERE n_lost > 0 AND n_new < n_old AND n_dropped >= greatest($few_records, $large_share * n_before)
)
SELECT path, arg_min(reason, (rank, reason)) || ' (`run --allow-deletions` applies that)' AS reason
FROM reasons
-- If a source has lost all records of a kind, its ingest stage raises an error instead.
WHERE path NOT IN (SELECT path FROM file_losses JOIN totals USING (kind) WHERE n_fewer = n_before)
GROUP BY path;

INSERT INTO new_unreadable SELECT $source, path, NULL, NULL, md5(reason), reason FROM quarantined_files;
-- It has no digest, so every run reads it again.
UPDATE new_files SET digest = '' WHERE path IN (SELECT path FROM quarantined_files);
