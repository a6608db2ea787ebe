"""The score stage: a score for each candidate triple."""
