"""A named-entity tagger, trained by distant supervision on the mentions of KB entities."""
