"""A log as train, and an input and targets for each stage."""
