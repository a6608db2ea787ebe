-- makes: decision_lines, decisions
-- decision_lines: one row per readable line of identities.jsonl, which $lines holds as JSON.
CREATE OR REPLACE TEMP TABLE decision_lines AS
SELECT unnest(item) FROM unnest(from_json($lines, '[{
    "entity_id": "VARCHAR", "name": "VARCHAR", "decision": "VARCHAR",
    "new_id": "VARCHAR", "new_name": "VARCHAR", "doc_ids": ["VARCHAR"],
    "reviewer": "VARCHAR", "decided_at": "TIMESTAMPTZ", "reason": "VARCHAR",
    "is_active": "BOOLEAN", "first_run": "VARCHAR"
}]')) AS items (item);

-- decisions: one row per decision on a new entity that has not been undone.
CREATE OR REPLACE TEMP TABLE decisions AS
SELECT * EXCLUDE (is_active, first_run) REPLACE (nullif(new_id, '') AS new_id, nullif(new_name, '') AS new_name)
FROM decision_lines
WHERE is_active;
