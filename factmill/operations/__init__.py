"""The operations behind the commands that are not pipeline stages."""
