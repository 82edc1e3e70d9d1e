"""This package scores lists on a split on disk or on Spark, a group of users at a time."""
