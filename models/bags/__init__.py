"""The bag-level baselines from the literature, which encode each sentence separately."""
