"""This package parses times in the many forms in which people write them."""
