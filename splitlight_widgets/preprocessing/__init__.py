"""Filters that run before a log is split."""
