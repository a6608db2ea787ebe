"""Stored models, the history and the lock."""
