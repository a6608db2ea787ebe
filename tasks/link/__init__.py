"""The link stage: mentions and passages."""
