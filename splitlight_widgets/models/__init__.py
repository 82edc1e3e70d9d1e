"""The models that can be fitted: baselines, networks in ``neural``, and the user's own."""
