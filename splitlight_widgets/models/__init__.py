"""This package fits the baselines, the networks in ``neural``, and the user's own models."""
