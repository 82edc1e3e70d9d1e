"""This package splits a log into train, and an input and targets for each stage."""
