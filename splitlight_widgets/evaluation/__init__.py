"""Scores of lists from anywhere, and what they are made of."""
