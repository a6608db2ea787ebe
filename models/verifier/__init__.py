"""Entailment models that check whether a passage states a fact."""
