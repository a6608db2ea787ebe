-- reads: records, former_documents, new_records, new_contents
-- makes: changed_documents, document_records, lost_contents
-- changes: documents, duplicate_documents, contents, stamps
-- changed_documents: one row per id that a record has come with, or may have gone with.
CREATE OR REPLACE TEMP TABLE changed_documents AS
SELECT doc_id FROM former_documents UNION SELECT cells[1] FROM new_records;

-- document_records: one row per record with such an id. Of those that share one, rank 1 is used.
-- A PubMed citation is replaced or deleted by the last file, in order of file name, that has its id
-- and version. Of the versions that remain, only the highest is ranked. The others have no rank,
-- and keep their texts in case the later file is removed.
CREATE OR REPLACE TEMP TABLE document_records AS
WITH changed AS (
    SELECT
        *, kind IN ('citation', 'deletion') AS is_versioned,
        if(is_versioned, cells[5], NULL)::INTEGER AS version,
        kind = 'citation' AND row_number() OVER (
            PARTITION BY cells[1], version
            ORDER BY parse_filename(path) DESC, path DESC, line DESC, kind DESC, cells
        ) = 1 AS is_latest
    FROM records SEMI JOIN changed_documents ON doc_id = cells[1]
    WHERE source = 'corpus'
),
candidates AS (
    SELECT
        *,
        NOT is_versioned
            OR (is_latest AND version = max(version) FILTER (is_latest) OVER (PARTITION BY cells[1])) AS is_current
    FROM changed
    WHERE kind <> 'deletion'
)
SELECT
    cells[1] AS doc_id, path, line, cells[2] AS title, cells[3] AS content_id, held_by,
    cells[4]::DATE AS date, kind <> 'document' AS extracted, cells[6] AS publisher,
    if(is_current, row_number() OVER (
        PARTITION BY cells[1], is_current ORDER BY held_by IS NOT NULL, path, line
    ), NULL) AS rank
FROM candidates;

DELETE FROM documents WHERE doc_id IN (FROM changed_documents);
INSERT INTO documents
SELECT doc_id, path, line, title, date, extracted, content_id, publisher FROM document_records WHERE rank = 1;

DELETE FROM duplicate_documents WHERE doc_id IN (FROM changed_documents);
INSERT INTO duplicate_documents
SELECT doc_id, path, line FROM document_records WHERE rank > 1 AND held_by IS NULL;

-- lost_contents: one row per text that no record has any more.
CREATE OR REPLACE TEMP TABLE lost_contents AS
SELECT content_id FROM former_documents WHERE content_id IS NOT NULL
EXCEPT
SELECT cells[3] FROM records SEMI JOIN former_documents ON content_id = cells[3] WHERE source = 'corpus';

DELETE FROM contents WHERE content_id IN (FROM lost_contents);
-- The store is rewritten at the end of a run that has deleted some text.
-- if rows: lost_contents
INSERT OR REPLACE INTO stamps SELECT DISTINCT 'deleted text', 'yes' FROM lost_contents;

INSERT INTO contents
FROM new_contents
WHERE rowid IN (
    SELECT min(rowid) FROM new_contents ANTI JOIN contents USING (content_id)
    WHERE content_id IN (SELECT content_id FROM document_records)
    GROUP BY content_id
);
