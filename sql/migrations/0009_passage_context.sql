-- `context` is the lines above a passage that its rows and items depend on: headings, an
-- introduction, a table's header. `evidence_headers` has one element per mention: what an excerpt
-- shows above that mention's row or item. It is NULL for a passage without rows or items.
ALTER TABLE passages ADD COLUMN context VARCHAR DEFAULT '';
ALTER TABLE passages ADD COLUMN evidence_headers VARCHAR[];

-- A context with mentions is instead the first `prefix_length` characters of `text`, and the
-- placement starts that much early. `prefix_shifts` has one element per mention in the prefix: what
-- to add to the placement's start and the mention's offset to get its offset in the document.
ALTER TABLE passages ADD COLUMN prefix_length INTEGER DEFAULT 0;
ALTER TABLE passages ADD COLUMN prefix_shifts INTEGER[];

-- Rows and items are sentences, so every text is linked again.
DELETE FROM stamps WHERE name IN ('link', 'link rules');
