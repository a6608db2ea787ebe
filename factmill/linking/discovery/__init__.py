"""The mentions that are not the KB's names: new entities, values, pronouns and descriptions."""
