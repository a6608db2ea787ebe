"""The facts stage: facts and their evidence."""
