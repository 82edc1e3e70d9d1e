"""This package scores recommendations from any source, and explains the scores."""
