"""Finding a text's mentions, sentences and passages. Nothing here opens the store."""
