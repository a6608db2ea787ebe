"""Prefect flows, and the server that they report to. They order tasks and hold no logic."""
