-- reads: added_aliases, removed_aliases, changed_profiles
-- changes: linked_aliases, aliases_by_start, aliases_by_stem, derived_names, profiles, entities
-- changes: stale_entities
-- Update the linker's copy of the KB. Python indexes the added aliases and names.
DELETE FROM linked_aliases WHERE (entity_id, alias, role) IN (FROM removed_aliases);
DELETE FROM aliases_by_start WHERE (entity_id, alias, role) IN (FROM removed_aliases);
DELETE FROM aliases_by_stem WHERE (entity_id, alias, role) IN (FROM removed_aliases);
INSERT INTO linked_aliases FROM added_aliases;

DELETE FROM profiles WHERE entity_id IN (SELECT entity_id FROM changed_profiles);
INSERT INTO profiles
SELECT entity_id, name, types, neighbours, description FROM changed_profiles WHERE name IS NOT NULL;

DELETE FROM derived_names WHERE entity_id IN (SELECT entity_id FROM changed_profiles WHERE retyped);
DELETE FROM entities WHERE entity_id IN (SELECT entity_id FROM changed_profiles WHERE retyped);
INSERT INTO entities
SELECT entity_id, name, types, NULL, 1 FROM changed_profiles WHERE retyped AND name IS NOT NULL;

-- A value that leaves the KB may still be mentioned.
INSERT INTO stale_entities SELECT entity_id FROM changed_profiles WHERE name IS NULL;
