"""From text scores to probabilities, and the measures of a ranking."""
