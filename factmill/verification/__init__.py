"""Asking an entailment model whether passages state facts: templates, candidates, premises."""
