"""The align stage: bags, and the triples that align to them."""
