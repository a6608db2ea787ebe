"""The ingest stage: the user's files as rows of the store."""
