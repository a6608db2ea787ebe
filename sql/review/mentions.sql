-- reads: ambiguous_mentions, mentions
-- One row per marked span of a document. A shared name that was not disambiguated has no entity.
SELECT start_char, end_char, text, entity_id FROM mentions WHERE doc_id = $id
UNION ALL
SELECT start_char, end_char, text, NULL FROM ambiguous_mentions WHERE doc_id = $id AND entity_id IS NULL
ORDER BY start_char, end_char DESC, entity_id;
