"""The review page: its loopback server, request handlers and static files."""
