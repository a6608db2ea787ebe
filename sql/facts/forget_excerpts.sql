-- changes: excerpted, excerpts, dated_passages
-- Invalidate every fact's excerpts and extracted dates.
DELETE FROM dated_passages;
DELETE FROM excerpted;
DELETE FROM excerpts;
