"""The train stage: a candidate model, and whether it goes live."""
