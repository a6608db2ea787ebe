"""The store, its migrations, and one SQL file for each transformation."""
