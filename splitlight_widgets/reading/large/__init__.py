"""Reading what does not fit in memory: onto disk, or on Spark."""
