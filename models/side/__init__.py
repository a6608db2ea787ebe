"""Side information: entity types and relation aliases."""
