"""Pretrained named-entity recognition."""
