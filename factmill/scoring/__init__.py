"""What a model adds to its reader: side information, rules and the final score."""
