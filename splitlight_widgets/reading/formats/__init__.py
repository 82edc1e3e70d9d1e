"""Each kind of source as one kind of table."""
