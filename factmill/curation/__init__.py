"""Verdicts, and decisions on entities."""
