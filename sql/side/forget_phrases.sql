-- changes: phrases
-- Invalidate every phrase's alias match.
DELETE FROM phrases;
