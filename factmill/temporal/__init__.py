"""When a fact held, and its qualifiers: rules propose claims, and the verifier checks them."""
