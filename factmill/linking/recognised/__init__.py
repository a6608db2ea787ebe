"""Linking the names that a recogniser finds: spans, clusters, candidates and one scorer."""
