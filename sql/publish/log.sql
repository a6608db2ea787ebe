-- reads: stamps, schema_version
-- makes: draft.runs, draft.models, draft.about
-- The tables that every run renews, even one that changes nothing. $runs and $models are JSON.
CREATE OR REPLACE TABLE draft.runs AS
SELECT unnest(run) FROM unnest(from_json($runs, '[{
    "run_id": "VARCHAR", "command": "VARCHAR", "status": "VARCHAR",
    "started_at": "TIMESTAMPTZ", "finished_at": "TIMESTAMPTZ",
    "model_id": "VARCHAR", "message": "VARCHAR",
    "n_documents": "BIGINT", "n_mentions": "BIGINT", "n_passages": "BIGINT", "n_bags": "BIGINT",
    "n_triples": "BIGINT", "n_aligned": "BIGINT", "n_facts": "BIGINT", "n_new_facts": "BIGINT",
    "n_likely": "BIGINT", "n_skipped": "BIGINT", "n_encoded": "BIGINT", "n_held": "BIGINT"
}]')) AS runs (run);

CREATE OR REPLACE TABLE draft.models AS
SELECT unnest(model) FROM unnest(from_json($models, '[{
    "model_id": "VARCHAR", "state": "VARCHAR", "name": "VARCHAR", "encoder": "VARCHAR",
    "trained_at": "TIMESTAMPTZ", "relations": ["VARCHAR"],
    "validation_ap": "DOUBLE", "completeness": "DOUBLE", "n_validation": "BIGINT", "test_ap": "DOUBLE", "n_test": "BIGINT"
}]')) AS models (model);

CREATE OR REPLACE TABLE draft.about AS
SELECT version AS format_version, $factmill_version AS factmill_version, $run_id AS run_id,
    (SELECT value FROM stamps WHERE name = 'reviews') AS reviews_digest
FROM schema_version;
