"""This package ranks a split's targets under a fitted model, and computes the metrics."""
