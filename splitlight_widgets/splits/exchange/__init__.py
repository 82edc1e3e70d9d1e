"""This package exchanges splits as folders and as other frameworks' objects."""
