"""The user's databases, as sources of the KB and the corpus and as sinks for accepted facts."""
