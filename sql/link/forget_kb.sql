-- changes: linked_aliases, aliases_by_start, aliases_by_stem, derived_names, profiles, entities, stamps
-- Invalidate the linker's copy of the KB.
DELETE FROM linked_aliases;
DELETE FROM aliases_by_start;
DELETE FROM aliases_by_stem;
DELETE FROM derived_names;
DELETE FROM profiles;
DELETE FROM entities;
DELETE FROM stamps WHERE name IN ('link kb', 'link rules');
