-- reads: new_signatures
-- changes: files
-- Files of $source that were hashed and found the same need not be hashed again.
UPDATE files SET signature = new.signature
FROM new_signatures AS new
WHERE files.source = $source AND files.path = new.path;
