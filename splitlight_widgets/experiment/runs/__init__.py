"""Doing the runs, and keeping them."""
