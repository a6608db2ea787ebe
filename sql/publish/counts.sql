-- reads: documents, spans, passages, bags, triples, aligned, facts, skipped, records
-- One row per count of what is about to be published. Scalar subqueries would be planned as a join.
SELECT 'n_documents', count(*) FROM documents
UNION ALL SELECT 'n_mentions', count(*) FROM spans JOIN documents USING (content_id)
UNION ALL SELECT 'n_passages', count(*) FROM passages
UNION ALL SELECT 'n_bags', count(*) FROM bags
UNION ALL SELECT 'n_triples', count(*) FROM triples
UNION ALL SELECT 'n_aligned', count(*) FROM aligned
UNION ALL SELECT 'n_facts', count(*) FROM facts
UNION ALL SELECT 'n_new_facts', count(*) FROM facts WHERE NOT in_kb AND status = 'proposed'
UNION ALL SELECT 'n_likely', count(*) FROM facts WHERE NOT in_kb AND status = 'proposed' AND score >= $likely_score
UNION ALL SELECT 'n_skipped', count(*) FROM skipped
UNION ALL SELECT 'n_held', count(held_by) FROM records;
