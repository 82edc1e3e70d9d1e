"""This package holds the ways to split a log."""
