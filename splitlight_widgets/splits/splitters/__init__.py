"""The ways to split a log."""
