"""Model code. It needs torch and transformers, and neither Prefect, DuckDB nor spaCy."""
