"""Splits as folders, and as other frameworks' objects."""
