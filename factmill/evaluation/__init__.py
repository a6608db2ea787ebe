"""Measuring a model against held-out triples."""
