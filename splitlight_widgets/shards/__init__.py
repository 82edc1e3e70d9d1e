"""This package holds data in shards, in memory, on disk or on Spark, and summarises them."""
