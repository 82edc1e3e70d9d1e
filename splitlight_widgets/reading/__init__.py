"""This package reads files and frames into a log."""
