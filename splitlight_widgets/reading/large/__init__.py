"""This package reads sources that do not fit in memory, either onto disk or on Spark."""
