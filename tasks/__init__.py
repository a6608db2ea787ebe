"""The stages, as plain functions over the store."""
