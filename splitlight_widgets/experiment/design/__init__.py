"""Which runs an experiment has, and the data of each."""
