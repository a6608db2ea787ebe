"""The publish stage: facts.duckdb, the user's database and the summary."""
