"""This package audits logs and splits, with one module for each question that it asks."""
