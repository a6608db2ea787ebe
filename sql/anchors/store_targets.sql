-- changes: verdict_targets, verdict_excerpts
-- Store the current entities and excerpts of each line of reviews.jsonl. $targets and $excerpts are JSON.
DELETE FROM verdict_targets;
INSERT INTO verdict_targets BY NAME
SELECT unnest(item) FROM unnest(from_json($targets, '[{
    "key": "VARCHAR", "problem": "VARCHAR",
    "head_id": "VARCHAR", "head_name": "VARCHAR", "head_type": "VARCHAR",
    "tail_id": "VARCHAR", "tail_name": "VARCHAR", "tail_type": "VARCHAR",
    "replaces": ["VARCHAR"], "coexists": ["VARCHAR"], "corrected_to": ["VARCHAR"]
}]')) AS items (item);

DELETE FROM verdict_excerpts;
INSERT INTO verdict_excerpts BY NAME
SELECT unnest(item) FROM unnest(from_json($excerpts, '[{
    "key": "VARCHAR", "rank": "INTEGER", "doc_id": "VARCHAR", "content_id": "VARCHAR",
    "start": "BIGINT", "end": "BIGINT",
    "head_start": "BIGINT", "head_end": "BIGINT", "tail_start": "BIGINT", "tail_end": "BIGINT"
}]')) AS items (item);
