"""Anchoring verdicts and splits to the judged mentions, and tracking those across runs."""
