"""Converts the models of earlier releases."""
