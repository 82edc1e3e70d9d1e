"""This package compares a log with what an earlier audit recorded of it."""
