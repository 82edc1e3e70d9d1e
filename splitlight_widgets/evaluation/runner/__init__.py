"""This package holds the one runner, which turns a split, a model and a seed into ranks."""
